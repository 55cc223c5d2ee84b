"""The report of `check` on a model's frames at calls and returns."""

WORDS = {
    "model.at_call": ("the call of {0}", "{0} 호출"),
    "model.at_return": ("the return from {0}", "{0} 반환"),
    "model.refuted": ("the model is wrong: {0}", "모델이 틀림: {0}"),
    "model.choice": ("the compiler chose otherwise: {0}", "컴파일러의 선택이 다름: {0}"),
    "model.holds": ("The model holds, in each of {0:claim}.", "모델의 주장 {0}개가 모두 맞습니다."),
    "model.fails": ("The model is wrong in {0} of {1:claim}.", "모델의 주장 {1}개 가운데 {0}개가 틀립니다."),
    "model.strict": (
        "The model is not wrong, but fails --strict.",
        "모델이 틀리지는 않았지만 --strict는 통과하지 못합니다.",
    ),
    "model.choices": (
        "The compiler chose otherwise in {0:case}.",
        "컴파일러의 선택이 다른 경우가 {0}번 있습니다.",
    ),
    # The model is wrong
    "model.direction": (
        "its stack grows upwards. The real one grows down: what is pushed later has the lower address.",
        "스택이 높은 주소 쪽으로 자랍니다. 실제 스택은 낮은 주소 쪽으로 자라므로, 나중에 넣은 것의 주소가 더 낮습니다.",
    ),
    "model.above": ("{0} is not below it", "{0:이} RET 아래에 있지 않습니다"),
    "model.below": ("{0} is not above it", "{0:이} RET 위에 있지 않습니다"),
    "model.return_place": (
        "RET is out of place, since {0}. call pushes RET after the arguments, and before SFP and the locals.",
        "RET의 위치가 틀렸습니다. {0}. call은 인자 다음, SFP와 지역변수보다 먼저 RET를 넣습니다.",
    ),
    "model.frame_pointer_place": (
        "{0} is not below SFP. The prologue pushes SFP before it makes room for locals.",
        "{0:이} SFP 아래에 있지 않습니다. 프롤로그는 SFP를 넣은 뒤에 지역변수 공간을 만듭니다.",
    ),
    "model.frame_pointer_gap": (
        "SFP lies {0:byte} below RET, not {1}.",
        "SFP는 RET보다 {1}바이트가 아니라 {0}바이트 아래에 있습니다.",
    ),
    "model.frame_pointer": (
        "bp is {0}, but it points at SFP, which the model has at {1}.",
        "bp가 {0}입니다. bp는 SFP를 가리켜야 하며, 모델의 SFP는 {1}에 있습니다.",
    ),
    "model.stack_pointer": (
        "{0} is below sp, where the next push would overwrite it.",
        "{0:이} sp 아래에 있어 다음 push에 덮어써집니다.",
    ),
    "model.argument_order": (
        "{0} is above {1}. Arguments are pushed right to left, so the first lies nearest to RET.",
        "{0:이} {1}보다 위에 있습니다. 인자는 오른쪽부터 넣으므로 첫 인자가 RET에 가장 가깝습니다.",
    ),
    "model.argument_place": (
        "{0} lies {1:byte} above RET, not {2}.",
        "{0:은} RET보다 {2}바이트가 아니라 {1}바이트 위에 있습니다.",
    ),
    "model.overlap": ("{0} and {1} share bytes.", "{0:과} {1}의 자리가 겹칩니다."),
    "model.size": ("{0} has {1:byte}, not {2}.", "{0}의 크기는 {2}바이트가 아니라 {1}바이트입니다."),
    "model.value": ("{0} should hold {1}, not {2}.", "{0}의 값은 {2:이} 아니라 {1}입니다."),
    "model.result": ("{0} returns {1}, not {2}.", "{0}의 반환값은 {2:이} 아니라 {1}입니다."),
    "model.unknown": (
        "{0} has no variable named {1}. Its slots are {2}.",
        "{0}에는 변수 {1:이} 없습니다. 있는 슬롯: {2}.",
    ),
    "model.sequence": ("{0} comes next, not {1}.", "다음 차례는 {1:이} 아니라 {0}입니다."),
    "model.unreached": (
        "the real run ends at step {1}, without {0}.",
        "실제 실행은 {0} 없이 {1}단계에서 끝납니다.",
    ),
    "model.chain": (
        "{0} has no frame there. The real frames are {1}.",
        "그 자리에 {0}의 프레임은 없습니다. 실제 프레임: {1}.",
    ),
    # The compiler chose otherwise
    "model.padding": ("{0:byte} of padding at {1} ({2}).", "{1}에 더미 {0}바이트가 있습니다 ({2})."),
    "model.no_padding": (
        "it left no padding where the model has some.",
        "모델이 더미를 둔 자리에 더미를 두지 않았습니다.",
    ),
    "model.extra": ("it added a slot at {1}: {0}.", "{1}에 슬롯을 더 두었습니다: {0}."),
    "model.register_argument": (
        "{0} is not pushed: {1} passes it in a register.",
        "{0:은} 스택이 아니라 레지스터로 전달됩니다 ({1} 호출 규약).",
    ),
    "model.red_zone": (
        "it keeps {0} below rsp, in the red zone, which a function that calls no other may use.",
        "{0:을} rsp 아래의 레드 존에 둡니다. 다른 함수를 호출하지 않는 함수는 이곳을 쓸 수 있습니다.",
    ),
    "model.local_order": (
        "C leaves the order of locals open. From high to low it is {0}.",
        "C는 지역변수의 순서를 정하지 않습니다. 높은 주소부터 {0}입니다.",
    ),
    "model.word": (
        "this is a {0}-bit build, where RET and SFP have {1} bytes, not {2}.",
        "{0}비트 빌드이므로 RET와 SFP는 {2}바이트가 아니라 {1}바이트입니다.",
    ),
    "model.offset": ("it put {0} at {1}.", "{0:을} {1}에 두었습니다."),
    "model.no_slot": ("{0} has no slot ({1}).", "{0}에는 슬롯이 없습니다 ({1})."),
    "model.not_kept": ("{1} does without {0}.", "{1:은} {0:을} 두지 않습니다."),
    "model.no_value": (
        "the model gives {0} a value, and the real one has none ({1}).",
        "모델은 {0}에 값을 주었지만 실제로는 값이 없습니다 ({1}).",
    ),
    "model.inlined": (
        "{0} is inlined or optimised away, and so has no frame.",
        "{0:은} 인라인되거나 최적화로 사라져 프레임이 없습니다.",
    ),
    "model.tail_call": (
        "{0} gave up its frame in a tail call. The real frames are {1}.",
        "{0:은} 꼬리 호출로 프레임을 넘겼습니다. 실제 프레임: {1}.",
    ),
}
