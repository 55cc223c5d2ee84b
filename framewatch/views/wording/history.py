"""Who wrote a slot."""

WORDS = {
    "why.where": ("{0:byte} at {1}", "{1}의 {0}바이트"),
    "why.slot": ("{0}: {1}.", "{0}: {1}."),
    "why.address": ("{0}, in steps 0 to {1}.", "{0}, 0~{1}단계."),
    "why.call.only": ("The call of {0} spans steps {1} to {2}.", "{0} 호출은 {1}~{2}단계입니다."),
    "why.call.last": (
        "This is the last call of {0}, steps {1} to {2}; --at chooses another.",
        "{0}의 마지막 호출({1}~{2}단계)입니다. 다른 호출은 --at으로 고르세요.",
    ),
    "why.call.overwritten": (
        "It was overwritten in the call of {0} that spans steps {1} to {2}.",
        "{1}~{2}단계의 {0} 호출에서 변조되었습니다.",
    ),
    "why.call.at": (
        "This is {0}'s call from step {1}, up to step {2}.",
        "{1}단계에 시작한 {0} 호출을 {2}단계까지 봅니다.",
    ),
    "why.wrote": ("{0} writes {1}.", "{0:이} {1:을} 씁니다."),
    "why.part": ("{0} writes {1} ({2:byte} at +{3}).", "{0:이} {1:을} 씁니다(+{3}부터 {2}바이트)."),
    "why.into": ("{0} writes {1} to {2}.", "{0:이} {2}에 {1:을} 씁니다."),
    "why.overwrite": ("This is an overwrite.", "이 쓰기가 변조입니다."),
    "why.left.call": (
        "It starts with leftovers of {0}, whose call finished at step {2}. They were part of its {1}:",
        "처음에는 {2}단계에 끝난 {0} 호출의 남은 값이 들어 있습니다. {0}의 {1} 자리였습니다:",
    ),
    "why.left.released": (
        "It starts with leftovers of {0}'s {1}, whose room was released:",
        "처음에는 이미 해제된 {0}의 {1}에서 남은 값이 들어 있습니다:",
    ),
    "why.left.library": (
        "It starts with leftovers of {0}'s own frames, which finished at step {1}:",
        "처음에는 {1}단계에 끝난 {0} 내부 프레임의 남은 값이 들어 있습니다:",
    ),
    "why.then": ("The writes in this call:", "이 호출에서의 쓰기:"),
    "why.unset": (
        "Nothing writes it in this call, so it keeps them.",
        "이 호출에서는 아무도 쓰지 않아 그 값이 그대로 남습니다.",
    ),
    "why.none": (
        "Nothing writes it in these steps: it holds what was there before the trace began.",
        "이 구간에서는 아무도 쓰지 않아, 추적 전부터 있던 값이 남아 있습니다.",
    ),
    "why.lent": (
        "Nothing changes it in these steps. A library had its address, and may have stored the same value.",
        "이 구간에서는 값이 바뀌지 않았습니다. 다만 주소를 받은 라이브러리가 같은 값을 썼을 수 있습니다.",
    ),
    "why.more": (
        "Earlier writes are left out, except overwrites; --last N lists more.",
        "더 앞선 쓰기는 변조만 남기고 생략했습니다. --last N으로 더 볼 수 있습니다.",
    ),
}
