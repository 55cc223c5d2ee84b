"""What went wrong in a run."""

WORDS = {
    "found.lower": (
        "At {0}'s ret, {1} was {2:byte} lower than at its entry, so ret took {3} in place of RET.",
        "{0}의 ret에서 {1:이} 진입 때보다 {2}바이트 낮아, ret이 RET 대신 {3:을} 가져갔습니다.",
    ),
    "found.higher": (
        "At {0}'s ret, {1} was {2:byte} higher than at its entry, so ret took {3} in place of RET.",
        "{0}의 ret에서 {1:이} 진입 때보다 {2}바이트 높아, ret이 RET 대신 {3:을} 가져갔습니다.",
    ),
    "found.never_undone": ("What is left on the stack came from {0}.", "스택에 남은 것을 만든 명령: {0}."),
    "found.wrong_return": (
        "{0} returns to {1}, not to its caller at {2}.",
        "{0:이} 호출한 곳인 {2:이} 아니라 {1:로} 돌아갑니다.",
    ),
    "found.leap": (
        "{0} leaps to {1}, outside {2}'s frame. The frames shown are still the true ones.",
        "{0:이} {2}의 프레임 밖인 {1:로} 건너뜁니다. 표시된 프레임은 여전히 실제 호출 관계입니다.",
    ),
    "found.no_return": (
        "{0}'s ret looks for its return address at {1} = {2}, far from the real RET.",
        "{0}의 ret이 진짜 RET가 아닌 {1} = {2}에서 반환 주소를 찾습니다.",
    ),
    "found.caller": ("{0}'s caller", "{0:을} 호출한 함수"),
    "found.false_frame_pointer": (
        "{0} resumes with a false frame pointer: {1} is {2}, not {3}. It will look for its variables and its RET in the wrong place.",
        "{0:이} 가짜 프레임 포인터로 실행을 이어 갑니다. {1:이} {3}에서 {2:로} 바뀌어, 변수와 RET를 엉뚱한 곳에서 찾게 됩니다.",
    ),
    "found.false_register": (
        "{0} resumes with a false {1}: {2}, not {3}.",
        "{0:이} 변조된 {1:로} 실행을 이어 갑니다 (원래 {3}, 지금 {2}).",
    ),
    "found.canary": (
        "{0}'s canary has changed, so its check aborts the program before RET is used.",
        "{0}의 카나리가 바뀌어, RET를 쓰기 전에 검사가 프로그램을 중단시킵니다.",
    ),
    "found.cause": (
        "The cause: {0} overwrote {1} at step {2}.",
        "원인: {2}단계에서 {0:이} {1:을} 변조했습니다.",
    ),
    "writer.own": ("`{0}` ({1})", "`{0}` 명령 ({1})"),
    "writer.library": ("{0} (called at {1})", "{0} ({1}에서 호출)"),
    "overwrite": ("{0} overwrites {1}: {2} becomes {3}.", "{0:이} {1:을} {2}에서 {3:로} 변조합니다."),
    "overwrite.same": (
        "{0} overwrites {1} with the value that it had, {2}.",
        "{0:이} {1:을} 원래와 같은 값 {2:로} 덮어씁니다.",
    ),
    "overwrite.part": ("{1:byte} of {0}", "{0} 중 {1}바이트"),
    "overwrite.last": (
        "Further overwrites by this instruction are not told.",
        "이 명령의 변조는 더 알리지 않습니다.",
    ),
    "overflow.above": (
        "{0} holds {1:byte}, but this write ends {2:byte} from its start.",
        "{0:은} {1}바이트인데, 그 시작에서 {2}바이트째까지 씁니다.",
    ),
    "overflow.inferred": (
        "{0} seems to hold at most {1:byte}, but this write ends {2:byte} from its start.",
        "{0:은} 최대 {1}바이트로 추정되는데, 그 시작에서 {2}바이트째까지 씁니다.",
    ),
    "overflow.below": (
        "This write starts {1:byte} below {0}, which its address came from.",
        "{0:을} 기준으로 계산한 주소인데, 그 시작보다 {1}바이트 아래에 씁니다.",
    ),
    "overflow.member": (
        "This write runs {1:byte} beyond the member {0}.",
        "멤버 {0}의 끝을 {1}바이트 넘어서 씁니다.",
    ),
    "input.at": ("Input: {0}, offset {1}.", "입력: {0}, 오프셋 {1}."),
    "input.ambiguous": (
        "Input: {0}, offset {1}, but that is ambiguous: the same bytes are also at {2}.",
        "입력: {0}, 오프셋 {1}. 다만 같은 바이트가 {2}에도 있어 확실하지 않습니다.",
    ),
}
