"""The start and end of a run, remarks on it, and the labels around its steps."""

WORDS = {
    "start": ("{0}, {1}-bit", "{0}, {1}비트"),
    "progress": ("Recording: {0} steps, {1} a second", "기록 중: {0}단계, 초당 {1}단계"),
    "saved_trace": ("Saved {0:step} to {1} ({2} bytes).", "{0}단계를 {1}에 저장했습니다({2}바이트)."),
    "phase.prologue": ("prologue", "프롤로그"),
    "phase.body": ("body", "본문"),
    "phase.call": ("call", "호출"),
    "phase.clean-up": ("clean-up", "인자 정리"),
    "phase.epilogue": ("epilogue", "에필로그"),
    "label.entry": ("(entry)", "(진입)"),
    "label.library": ("library", "라이브러리"),
    "label.tail_call": ("tail call", "꼬리 호출"),
    "label.new_stack": ("another stack", "다른 스택"),
    "label.inlined": ("inlined: {0}", "인라인: {0}"),
    "label.inferred": ("var_ and arg_ are inferred", "var_와 arg_는 추정"),
    "label.in_register": ("in {0}", "{0}"),
    "label.expected": ("overwritten; it was {0}", "변조됨, 원래 값 {0}"),
    "label.stale": ("leftover {0}", "남은 값 {0}"),
    "label.leftover": ("leftover", "남은 값"),
    "label.written_at": ("from {0}", "{0}에서 씀"),
    "label.released": ("released, not erased", "해제됨, 지워지지 않음"),
    "label.folded": ("{0:more frame}", "프레임 {0}개 더"),
    "label.folded_slots": ("{0:more slot}", "슬롯 {0}개 더"),
    "label.astray": ("{0} is outside these frames, at {1}", "{0:은} 이 프레임들 밖의 {1}에 있음"),
    "label.no_frames": ("No frame of the program's is live.", "프로그램의 프레임이 하나도 없습니다."),
    "label.high": ("high addresses", "높은 주소"),
    "label.low": ("low addresses", "낮은 주소"),
    "label.memory_map": ("Memory map", "메모리 맵"),
    "map.code": ("code", "코드"),
    "map.constants": ("constants", "상수"),
    "map.data": ("data", "데이터"),
    "map.library": ("library", "라이브러리"),
    "map.heap": ("heap, grows up", "힙, 높은 주소로 자람"),
    "map.stack": ("stack, grows down", "스택, 낮은 주소로 자람"),
    "map.kernel": ("the kernel's", "커널 제공"),
    "map.anonymous": ("anonymous", "익명"),
    "end.exit": ("The program exited with status {0}.", "프로그램이 종료 코드 {0:로} 끝났습니다."),
    "end.returned": ("The traced call returned.", "추적한 호출이 반환되었습니다."),
    "end.exec": (
        "The process replaced itself with {0} (exec), so the trace ends.",
        "프로세스가 {0:로} 바뀌어(exec) 추적을 마칩니다.",
    ),
    "end.limit": (
        "Stopped at the limit, after step {1}. --max-steps raises it, and --from skips ahead.",
        "한도에 이르러 {1}단계에서 멈췄습니다. --max-steps로 늘리거나 --from으로 건너뛰세요.",
    ),
    "end.unfinished": (
        "This trace is unfinished: its recording was cut short after step {1}.",
        "미완성 트레이스입니다. {1}단계 뒤에 기록이 끊겼습니다.",
    ),
    "end.killed": ("The program was killed by {0}.", "프로그램이 {0:로} 종료되었습니다."),
    "end.signal": ("The program was killed by {0} at {1}.", "프로그램이 {1}에서 {0:로} 종료되었습니다."),
    "crash.arithmetic": (
        "It divided by zero, or the quotient did not fit.",
        "0으로 나누었거나 몫이 너무 큽니다.",
    ),
    "crash.instruction": (
        "The bytes there are no valid instruction.",
        "그곳의 바이트는 올바른 명령이 아닙니다.",
    ),
    "crash.abort": ("It called abort.", "abort가 호출되었습니다."),
    "crash.unmapped_code": (
        "It jumped to {0}, where nothing is mapped.",
        "아무것도 매핑되지 않은 {0:로} 점프했습니다.",
    ),
    "crash.not_code": ("It jumped to {0}, which is not executable.", "실행 권한이 없는 {0:로} 점프했습니다."),
    "crash.exhausted": (
        "The stack is exhausted, {0:frame} deep.",
        "프레임 {0}개 깊이에서 스택이 바닥났습니다.",
    ),
    "crash.unmapped": (
        "It touched {0}, where nothing is mapped.",
        "아무것도 매핑되지 않은 {0}에 접근했습니다.",
    ),
    "crash.forbidden": (
        "It may not touch {0} in that way.",
        "{0}에 허용되지 않는 방식으로 접근했습니다.",
    ),
    "crash.return": (
        "{1} would jump to {0}, which is not a canonical address, so the {1} itself faults and rip never shows it.",
        "{1} 명령이 갈 {0:은} 정규(canonical) 주소가 아니어서 {1} 자체가 실패하고, rip에는 나타나지 않습니다.",
    ),
    "crash.not_canonical": (
        "It touched {0}, which is not a canonical address.",
        "정규(canonical) 주소가 아닌 {0}에 접근했습니다.",
    ),
    "crash.through": ("{0} through {1} = {2}", "{1} = {2}에서 계산한 {0}"),
    "crash.misaligned": (
        "rsp was {1:byte} off a multiple of 16 when {0} was called. That is the likely cause: the library relies on this alignment, for instructions such as movaps.",
        "{0:을} 호출할 때 rsp가 16의 배수에서 {1}바이트 어긋나 있었습니다. 라이브러리의 movaps 같은 명령은 이 정렬을 전제로 하므로, 이것이 원인일 가능성이 큽니다.",
    ),
    "crash.protection": (
        "The kernel gave no address, as for one that is not canonical, or not aligned for its instruction.",
        "커널이 주소를 알려 주지 않았습니다. 정규(canonical) 주소가 아니거나 정렬이 어긋났을 때 그렇습니다.",
    ),
    "note.aslr": (
        "Address randomisation could not be turned off, so addresses will differ from run to run. In Docker, add --security-opt seccomp=unconfined.",
        "주소 무작위화(ASLR)를 끌 수 없어 실행마다 주소가 달라집니다. Docker에서는 --security-opt seccomp=unconfined를 붙이세요.",
    ),
    "note.setuid": (
        "This program is setuid or setgid. A tracer takes that privilege away, and its addresses stay random.",
        "setuid 또는 setgid 프로그램입니다. 추적 중에는 그 권한이 사라지고, 주소는 계속 무작위입니다.",
    ),
    "note.stack": (
        "The stack grew past the limit of {0} MB for a trace.",
        "스택이 트레이스의 한도인 {0} MB를 넘었습니다.",
    ),
    "note.replaced": (
        "Other code was loaded where {0} had been, and one trace cannot hold both. --from can start after that.",
        "{0:이} 있던 자리에 다른 코드가 적재되었고, 한 트레이스에 둘을 함께 담을 수 없습니다. --from으로 그 뒤부터 시작할 수 있습니다.",
    ),
    "note.vanished": (
        "gdb lost the process without saying how it ended. SIGKILL is inferred: any other end stops it first.",
        "gdb가 종료 원인을 알리지 않은 채 프로세스를 놓쳤습니다. 다른 종료는 모두 먼저 멈추므로 SIGKILL로 추정합니다.",
    ),
    "note.children": (
        "A child process still ran {0:second} after the program had ended, and was stopped.",
        "프로그램이 끝나고 {0}초 뒤에도 실행 중이던 자식 프로세스를 중단했습니다.",
    ),
    "note.held": (
        "A timer raised {0}. Tracing is slow, so it is held until the program waits.",
        "타이머가 {0:을} 보냈습니다. 추적 때문에 느려졌으므로 프로그램이 대기할 때까지 보류합니다.",
    ),
    "note.damaged": (
        "The debug information of {0} is damaged; where it fails, slots are inferred from the code.",
        "{0}의 디버그 정보가 손상되었습니다. 읽지 못한 부분은 코드에서 추정합니다.",
    ),
    "note.withheld": (
        "The program read its environment, which this trace withholds: such bytes show as 0, or in output"
        " as *. To keep a variable, name it with --env.",
        "프로그램이 읽은 환경변수는 이 트레이스에 남기지 않습니다. 그 바이트는 0으로, 출력에서는 *로 보입니다."
        " 남기려면 --env로 지정하세요.",
    ),
    "note.sites": (
        "The run reached the limit of {0} distinct instructions.",
        "서로 다른 명령 {0}개 한도에 이르렀습니다.",
    ),
    "note.output": (
        "The program wrote more than the limit of {0} MB.",
        "프로그램의 출력이 {0} MB 한도를 넘었습니다.",
    ),
    "note.input": (
        "The program read more than the limit of {0} MB.",
        "프로그램의 입력이 {0} MB 한도를 넘었습니다.",
    ),
}
