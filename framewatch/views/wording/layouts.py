"""Layouts, protections and format strings."""

WORDS = {
    "absent.layout": ("a layout shows no values", "레이아웃에는 값이 없음"),
    "layout.address": ("address", "주소"),
    "layout.offset": ("offset", "오프셋"),
    "layout.size": ("size", "크기"),
    "layout.from": ("from {0}", "{0}부터"),
    "layout.unobserved": (
        "Not observed: read from the file, since the run never called it.",
        "관찰되지 않음: 호출된 적이 없어 파일에서 읽었습니다.",
    ),
    "layout.distances": ("From {0}: {1}.", "{0}에서의 거리: {1}."),
    "layout.distance": ("{0} to {1}", "{1}까지 {0}"),
    "layout.at": ("{0} at {1}", "{1}의 {0}"),
    "layout.through": ("{0}, reached from {1},", "{1:을} 거쳐 호출되는 {0}"),
    "layout.holds": ("{0} holds {1:byte}", "{0:은} {1}바이트"),
    "layout.seems": ("{0} seems to hold at most {1:byte}", "{0}의 추정 크기는 최대 {1}바이트"),
    "layout.holds_rest": ("{0} has room for {1:byte} from there", "{0}의 남은 공간은 {1}바이트"),
    "layout.allows": (
        "{0} allows {1} bytes, but {2}.",
        "{0:은} {1}바이트를 허용하지만 {2}입니다.",
    ),
    "layout.unlimited": ("{0} has no limit, and {1}.", "{0}에는 길이 제한이 없고 {1}입니다."),
    "layout.reaches": ("It can write as far as {0}.", "{0}까지 덮어쓸 수 있습니다."),
    "layout.checked": (
        "_FORTIFY_SOURCE aborts the program first.",
        "그 전에 _FORTIFY_SOURCE가 프로그램을 중단합니다.",
    ),
    "layout.undecided": (
        "{0} writes to {1} with a limit that only a run can tell.",
        "{0:이} {1}에 쓰는 길이는 실행해 봐야 알 수 있습니다.",
    ),
    "layout.two_returns": (
        "{0} has two RETs. The one just above SFP is an unused copy; the real one is higher, and the "
        "epilogue finds it through the saved {1}.",
        "{0}에는 RET가 둘 있습니다. SFP 바로 위의 것은 쓰이지 않는 사본이고, 진짜는 더 위에 있으며 "
        "에필로그가 저장된 {1:로} 찾아갑니다.",
    ),
    "layout.hit_first": (
        "An overflow of {0} hits the saved {1} first, at {2}. ret then reads from a false place, so the "
        "crash does not show a pattern's offset to RET.",
        "{0:이} 넘치면 거리 {2}의 저장된 {1:이} 먼저 변조됩니다. 그러면 ret이 엉뚱한 곳을 읽으므로, "
        "크래시에 나온 패턴으로는 RET까지의 거리를 알 수 없습니다.",
    ),
    "layout.realigned": (
        "{0} realigns the stack to {1}. Distances across that padding hold for a caller that keeps the "
        "stack 16-byte aligned, as the C library does.",
        "{0:은} 스택을 {1}바이트로 다시 정렬합니다. 그 더미를 건너는 거리는 C 라이브러리처럼 호출자가 "
        "16바이트 정렬을 지킬 때의 값입니다.",
    ),
    "layout.varies": (
        "{0} realigns the stack to {1}, which skipped {2} bytes in this run. Distances across that padding "
        "depend on the size of the arguments and environment: it may be {3} to {4} bytes.",
        "{0:은} 스택을 {1}바이트로 다시 정렬하며, 이 실행에서는 {2}바이트를 건너뛰었습니다. 이 더미는 인자와 "
        "환경변수의 크기에 따라 {3}~{4}바이트가 되므로, 그것을 건너는 거리도 달라집니다.",
    ),
    "layout.varies_unobserved": (
        "{0} realigns the stack to {1}, so distances across that padding depend on the run. It is drawn "
        "with {2} bytes, and may be {3} to {4}.",
        "{0:은} 스택을 {1}바이트로 다시 정렬하므로 그 더미를 건너는 거리는 실행에 따라 달라집니다. "
        "{2}바이트로 그렸지만 {3}~{4}바이트일 수 있습니다.",
    ),
    "layout.shares": (
        "{0}, of another scope, starts {1} bytes below RET and shares its bytes with {2}.",
        "다른 유효 범위의 {0:은} RET보다 {1}바이트 아래에서 시작하며 {2:과} 같은 자리를 씁니다.",
    ),
    "layout.allocated": (
        "It allocates on the stack as it runs. That part is drawn as its first call had it.",
        "실행 중에 스택을 할당합니다. 그 부분은 첫 호출 때의 모습입니다.",
    ),
    "layout.allocates": (
        "It may allocate more below this as it runs (alloca, or an array of variable length).",
        "실행 중에 이 아래를 더 할당할 수 있습니다(alloca 또는 가변 길이 배열).",
    ),
    "layout.unplaced": (
        "With no fixed slot (in a register, unused or optimised out): {0}.",
        "고정된 자리가 없음(레지스터에 있거나, 쓰이지 않거나, 최적화로 사라짐): {0}.",
    ),
    "layout.inferred": (
        "An inferred buffer's size includes any padding above it. That changes no distance.",
        "추정한 버퍼의 크기에는 그 위의 더미가 포함됩니다. 거리에는 영향이 없습니다.",
    ),
    "layout.left_out": (
        "Not shown: {0:more function} that the run never called. --function names any of them.",
        "실행되지 않은 함수 {0}개는 생략했습니다. --function으로 지정하면 볼 수 있습니다.",
    ),
    "layout.input_cut": (
        "The pipe on standard input fell silent, so the program's input ended there. --wait waits for more.",
        "표준 입력 파이프에 데이터가 오지 않아 프로그램의 입력을 끝냈습니다. --wait를 주면 기다립니다.",
    ),
    "watchdog.rut": (
        "The run was stopped after step {0}, since it only repeated itself.",
        "같은 코드만 되풀이하므로 {0}단계에서 실행을 멈췄습니다.",
    ),
    "watchdog.asleep": (
        "The run was stopped while it waited in {0}.",
        "{0}에서 대기하고 있어 실행을 멈췄습니다.",
    ),
    "strings.title": ("Arguments and environment", "인자와 환경변수"),
    "strings.value": ("value at {0}", "값의 주소 {0}"),
    "strings.withheld": (
        "{0:more variable}, from {1} to {2}, whose text a saved trace withholds",
        "{1}부터 {2}까지의 환경변수 {0}개는 저장된 트레이스에 내용이 없음",
    ),
    "strings.move": (
        "These move with the length of the program's path, arguments and environment.",
        "이 주소들은 프로그램 경로, 인자, 환경변수의 길이에 따라 달라집니다.",
    ),
    "protection.unknown": (
        "pwntools cannot read this file's protections.",
        "pwntools가 이 파일의 보호 기법을 읽지 못했습니다.",
    ),
    "protection.no_canary": (
        "No canary: nothing checks RET before it is used.",
        "카나리 없음: RET를 쓰기 전에 아무것도 검사하지 않습니다.",
    ),
    "protection.canary_elsewhere": (
        "No canary in this frame, though other code of the file has one: nothing checks this RET.",
        "파일의 다른 코드와 달리 이 프레임에는 카나리가 없어 RET를 검사하지 않습니다.",
    ),
    "protection.canary": (
        "Canary: an overflow that changes it aborts the program before RET is used.",
        "카나리: 이 값이 변조되면 RET를 쓰기 전에 프로그램이 중단됩니다.",
    ),
    "protection.exposed": (
        "It does not guard the variables between a buffer and itself.",
        "버퍼와 카나리 사이의 변수는 보호하지 못합니다.",
    ),
    "protection.nx": (
        "NX: bytes in a frame cannot run as code.",
        "NX: 프레임 안의 바이트는 코드로 실행되지 않습니다.",
    ),
    "protection.no_nx": (
        "No NX: bytes in a frame can run as code.",
        "NX 없음: 프레임 안의 바이트가 코드로 실행될 수 있습니다.",
    ),
    "protection.pie": (
        "PIE: with ASLR on, the code address in a RET differs from run to run. Distances do not.",
        "PIE: ASLR이 켜져 있으면 RET에 든 코드 주소가 실행마다 달라집니다. 거리는 그대로입니다.",
    ),
    "protection.no_pie": (
        "No PIE: a RET into the program holds the same address in every run.",
        "PIE 없음: 프로그램 안으로 돌아가는 RET는 실행마다 주소가 같습니다.",
    ),
    "protection.relro_none": (
        "No RELRO: a damaged pointer in a frame can write to the GOT and .fini_array.",
        "RELRO 없음: 프레임의 변조된 포인터로 GOT와 .fini_array에 쓸 수 있습니다.",
    ),
    "protection.relro_partial": (
        "Partial RELRO: a damaged pointer in a frame can still write to the GOT.",
        "Partial RELRO: 프레임의 변조된 포인터로 여전히 GOT에 쓸 수 있습니다.",
    ),
    "protection.relro_full": (
        "Full RELRO: the GOT is read-only, even to a damaged pointer in a frame.",
        "Full RELRO: GOT가 읽기 전용이라 변조된 포인터로도 쓸 수 없습니다.",
    ),
    "format.title": ("What %N$ reads in {0}:", "{0}에서 %N$이 읽는 곳:"),
    "format.registers": ("the registers {0}", "레지스터 {0}"),
    "format.skip": ("starts {0:byte} into %{1}$", "%{1}$의 {0}바이트 뒤에서 시작"),
    "format.fortified": (
        "_FORTIFY_SOURCE aborts on a %N$ unless every lower N is used too.",
        "_FORTIFY_SOURCE 때문에, 더 작은 N을 모두 쓰지 않은 %N$은 프로그램을 중단시킵니다.",
    ),
    "format.unobserved": (
        "The run never made this call, so the callers' frames are not shown.",
        "이 호출은 실행되지 않아 호출자의 프레임은 표시하지 않습니다.",
    ),
}
