"""The report of `check` on a prediction, and on an emulator's instructions."""

WORDS = {
    "check.title": ("{0}, against {1}", "{0}, 비교 대상 {1}"),
    "check.line": ("line {0} of the file", "파일의 {0}번째 줄"),
    "check.after_step": ("step {0}; {1}", "{0}단계, {1}"),
    "check.hit": ("{0}, hit {1}", "{0}, {1}번째 도달"),
    "check.hits_every": (
        "{0}, at each of {1:hit}; the first is drawn",
        "{0}, 도달한 {1}번 모두, 그림은 첫 번째",
    ),
    "check.hits_any": (
        "{0}, at none of {1:hit}; the first is drawn",
        "{0}, {1}번 도달했으나 모두 틀림, 그림은 첫 번째",
    ),
    "check.left_prediction": ("expected", "예상"),
    "check.left_instructions": ("emulator", "에뮬레이터"),
    "check.left_frames": ("model", "모델"),
    "check.right": ("actual", "실제"),
    "check.registers": ("registers", "레지스터"),
    "check.outside": ("in no frame", "프레임 밖"),
    "check.frame": ("the frame", "프레임"),
    "check.held": ("held: {0}", "맞음: {0}"),
    "check.is": ("{0} is {1}", "{0:은} {1}"),
    "check.refuted": ("refuted: {0} is {2}, not {1}", "틀림: {0:은} {1:이} 아니라 {2}"),
    "check.unjudged": ("refuted: that {0} is {1}", "틀림: {0:은} {1}"),
    "check.differs": (
        "{0}: the emulator has {1}, and should have {2}",
        "{0}: 에뮬레이터는 {1}, 맞는 값은 {2}",
    ),
    "check.holds": (
        "The prediction holds: {0:claim}, none refuted.",
        "예상이 맞았습니다. 주장 {0}개가 모두 맞습니다.",
    ),
    "check.fails": (
        "The prediction fails: {0} of {1:claim} refuted.",
        "예상이 틀렸습니다. 주장 {1}개 가운데 {0}개가 틀립니다.",
    ),
    "check.steps_hold": (
        "The emulator agrees, in each of {0:claim}.",
        "에뮬레이터의 주장 {0}개가 모두 실제와 같습니다.",
    ),
    "check.steps_differ": (
        "The emulator first differs at step {0}, and then at {1:more step}.",
        "에뮬레이터가 {0}단계에서 처음 달라지고, 그 뒤로 {1}개 단계가 더 다릅니다.",
    ),
    "check.step_differs": ("The emulator differs at step {0} alone.", "에뮬레이터가 {0}단계에서만 다릅니다."),
    "check.too_long": (
        "The emulator has more steps than the real run.",
        "에뮬레이터의 단계가 실제 실행보다 많습니다.",
    ),
    "check.part": (
        "It was checked as far as it goes: up to step {0} of {1}.",
        "전체 {1}단계 가운데 기록이 있는 {0}단계까지 확인했습니다.",
    ),
    "check.whole": ("It was checked to the end, step {0}.", "마지막인 {0}단계까지 확인했습니다."),
    "check.written": (
        "Wrote {0}. To check it, give it to --against.",
        "{0}에 저장했습니다. --against로 확인할 수 있습니다.",
    ),
    # Why a claim of a prediction fails
    "check.unreached": ("The run never got here.", "실행이 이 위치에 도달하지 않았습니다."),
    "check.too_few": (
        "The run got here {0:time}, so there is no hit {1}.",
        "이 위치에 {0}번 도달했으므로 {1}번째 도달은 없습니다.",
    ),
    "check.cut_limit": (
        "The run was stopped at step {0}: raise --max-steps.",
        "실행을 {0}단계에서 멈췄습니다. --max-steps를 늘리세요.",
    ),
    "check.cut_unfinished": (
        "The saved trace is cut short at step {0}.",
        "저장된 기록이 {0}단계에서 끊겼습니다.",
    ),
    "check.cut_signal": (
        "The program was killed by {1} after step {0}.",
        "프로그램이 {0}단계 뒤에 {1:로} 종료되었습니다.",
    ),
    "check.cut_end": ("The real run ends at step {0}.", "실제 실행은 {0}단계에서 끝납니다."),
    "check.too_early": (
        "This call has not yet passed its {0}.",
        "이 호출은 아직 {0} 지점을 지나지 않았습니다.",
    ),
    "check.unrecorded": ("The memory at {0} was not recorded.", "{0}의 메모리는 기록되지 않았습니다."),
    "check.set_at": (
        "{0} got its value at step {1}, from `{3}` at {2}. {4}",
        "{0}의 값은 {1}단계, {2}의 `{3}`에서 정해졌습니다. {4}",
    ),
    "check.stale": (
        "{0} is not yet set, and holds what step {1} left there: `{3}` at {2}.",
        "{0}에는 아직 값이 없고, {1}단계({2}의 `{3}`)에서 쓴 바이트가 남아 있습니다.",
    ),
    "check.not_erased": (
        "Released stack is not erased: only the stack pointer moves. These bytes are still those of step {1}, `{3}` at {2}.",
        "해제된 스택은 지워지지 않고 스택 포인터만 움직입니다. 이 바이트는 {1}단계({2}의 `{3}`)에서 쓴 그대로입니다.",
    ),
    "check.never_written": (
        "No step has written to {0}: its bytes are from before the trace began.",
        "{0}에 쓴 단계가 없습니다. 추적을 시작하기 전부터 있던 바이트입니다.",
    ),
    "check.unchanged": ("{0} has not changed since step {1}.", "{0:은} {1}단계부터 바뀌지 않았습니다."),
    "check.grows_down": (
        "The stack grows towards lower addresses, so {0} falls as it grows.",
        "스택은 낮은 주소 쪽으로 자라므로, 스택이 커지면 {0:은} 작아집니다.",
    ),
    "check.about": ("{0}: {1}.", "{0}: {1}."),
    "check.is_at": ("{0} is at {1}.", "{0:은} {1}에 있습니다."),
    "check.in_register": ("{0} is in the register {1}.", "{0:은} 레지스터 {1}에 있습니다."),
    "check.no_slot": (
        "This frame has no {0} now. It has {1}.",
        "지금 이 프레임에 {0:은} 없습니다. 있는 것: {1}.",
    ),
    "check.no_part": ("The frame has no place for {0} there.", "프레임의 그 자리에 {0:은} 없습니다."),
    "check.instead": ("{0} lies where {1} was expected.", "{1:을} 예상한 자리에 {0:이} 있습니다."),
    "check.distance": (
        "From {0} to RET is {1:byte}, not {2}.",
        "{0}에서 RET까지의 거리는 {2}바이트가 아니라 {1}바이트입니다.",
    ),
    # How an emulator's step differs
    "check.first": ("The first difference", "첫 번째 차이"),
    "check.goes_on": ("The emulator goes on", "에뮬레이터가 더 실행함"),
    "check.step": ("step {0}", "{0}단계"),
    "check.write_at": ("the write at {0}", "{0}에 쓴 값"),
    "check.write_address": ("the address written", "쓴 주소"),
    "check.nothing": ("none", "없음"),
    "check.moved": (
        "This step moves {0} by {1}; the emulator's is off as if it had moved by {2}.",
        "이 단계에서 {0:은} {1}만큼 움직이지만, 에뮬레이터에서는 {2}만큼 움직인 자리에 있습니다.",
    ),
    "check.word": (
        "A word of {0}-bit code has {1} bytes; for a {2}-bit emulator, give --bits {2}.",
        "{0}비트 코드의 워드는 {1}바이트입니다. {2}비트 에뮬레이터라면 --bits {2:을} 주세요.",
    ),
    "check.goes_to": (
        "The real run goes on at {0}; the emulator is off by {1}.",
        "실제 실행은 {0}에서 이어지고, 에뮬레이터는 {1}만큼 어긋납니다.",
    ),
    "check.untouched": ("This step does not change {0}.", "이 단계는 {0:을} 바꾸지 않습니다."),
    "check.chosen": (
        "The emulator chose this value itself earlier, and nothing has changed it since.",
        "에뮬레이터가 앞서 스스로 정한 값이며, 그 뒤로 바뀐 적이 없습니다.",
    ),
    "check.result": (
        "This is after the library's {0}. Leave out what the emulator cannot know.",
        "라이브러리 함수 {0:을} 실행한 뒤의 값입니다. 에뮬레이터가 알 수 없는 값은 빼세요.",
    ),
    "check.endian": (
        "The bytes are reversed: x86 is little-endian, with the lowest byte first.",
        "바이트 순서가 반대입니다. x86은 낮은 바이트가 먼저 오는 리틀 엔디언입니다.",
    ),
    "check.return_address": (
        "RET is the address of the instruction after the call, {0:byte} on.",
        "RET는 call 다음 명령의 주소이며, call보다 {0}바이트 뒤입니다.",
    ),
    "check.only_moves": (
        "This step writes no memory. What it releases stays as it was.",
        "이 단계는 메모리에 쓰지 않습니다. 해제된 자리는 그대로 남습니다.",
    ),
}
