"""What moved from one build to another, and why."""

WORDS = {
    "build.bits": ("{0}-bit", "{0}비트"),
    "build.usual": ("default", "기본 빌드"),
    "compare.missing": ("(no such function)", "(함수 없음)"),
    "compare.size": ("frame: {0:byte}", "프레임: {0}바이트"),
    "compare.distance": ("{0} to RET: {1}", "{0}에서 RET까지: {1}"),
    "compare.pair": ("From {0} to {1}:", "{0} → {1}:"),
    "reasons": ("{0}; {1}", "{0}; {1}"),
    "reason.protector": (
        "The stack protector puts arrays next to the canary, so that an overflow meets no other local.",
        "스택 보호 기법은 넘친 배열이 다른 지역변수에 닿지 않도록 배열을 카나리 옆에 둡니다.",
    ),
    "reason.compiler": (
        "C leaves the order to the compiler, which goes by size, alignment and its own habits.",
        "순서는 C가 아니라 컴파일러가 크기와 정렬, 자기 방식에 따라 정합니다.",
    ),
    "moved.change": ("{0} {1}→{2}", "{0} {1}→{2}"),
    "moved.nothing": ("Nothing moved.", "달라진 것이 없습니다."),
    "moved.missing": (
        "{1} has no {0}: it was inlined or removed. If it only lacks a name, give --function once for each build.",
        "{1}에는 {0:이} 없습니다. 인라인되었거나 제거되었습니다. 이름만 없다면 빌드마다 --function을 주세요.",
    ),
    "moved.uncalled": (
        "The run of {0} never called it, perhaps since it was inlined; this frame is read from the file.",
        "{0}에서는 이 함수가 호출되지 않았습니다(인라인되었을 수 있음). 이 프레임은 파일에서 읽었습니다.",
    ),
    "moved.name": ("It is {0} in {1}, and {2} in {3}.", "{1}에서는 {0}, {3}에서는 {2}입니다."),
    "moved.width": (
        "A word is {0} bytes in {1} and {2} in {3}, and RET, SFP and each pointer take one.",
        "워드가 {1}에서는 {0}바이트, {3}에서는 {2}바이트이고 RET, SFP, 포인터가 한 워드씩 차지합니다.",
    ),
    "moved.parameters": (
        "In {1} the caller pushes {0}, above RET; in {2} registers carry the first six integer arguments, and eight floating-point ones.",
        "{1}에서는 호출자가 {0:을} RET 위에 push하고, {2}에서는 정수 인자 여섯 개와 실수 인자 여덟 개까지 레지스터로 전달합니다.",
    ),
    "moved.stored_parameters": (
        "{0} The function then stores {1} in its own frame, below RET.",
        "{0} 함수는 {1:을} 자기 프레임 안, RET 아래에 저장합니다.",
    ),
    "moved.copied_parameters": (
        "{1} uses {0} where the caller put it, above RET; {2} makes a copy below RET.",
        "{1:은} {0:을} 호출자가 놓은 RET 위에서 그대로 쓰고, {2:은} RET 아래에 복사해 씁니다.",
    ),
    "moved.canary": (
        "Only {0} has a canary: the stack protector puts it between the locals and RET, and checks it "
        "before returning.",
        "{0}에만 카나리가 있습니다. 스택 보호 기법이 지역변수와 RET 사이에 두고 반환 전에 검사합니다.",
    ),
    "moved.saved_frame_pointer": (
        "{1} has no SFP: it omits the frame pointer, and finds its slots from {2}.",
        "{1}에는 SFP가 없습니다. 프레임 포인터를 생략하고 {2} 기준으로 슬롯을 찾습니다.",
    ),
    "moved.return_address_copy": (
        "Only {0} realigns the stack through a saved register, and leaves an unused copy of RET above SFP.",
        "{0}만 저장된 레지스터를 거쳐 스택을 다시 정렬하며, SFP 위에 쓰이지 않는 RET 사본을 둡니다.",
    ),
    "moved.saved": (
        "Only {1} saves {0}: a function must hand back each such register that it uses.",
        "{1}만 {0:을} 저장합니다. 이런 레지스터를 쓰는 함수는 원래 값을 돌려놓아야 합니다.",
    ),
    "moved.saved_for_pie": (
        "Only {1} saves {0}: a 32-bit PIE keeps the address of its GOT in ebx, and must hand that back.",
        "{1}만 {0:을} 저장합니다. 32비트 PIE는 GOT 주소를 ebx에 두므로 원래 값을 돌려놓아야 합니다.",
    ),
    "moved.optimised": (
        "{2} gives no slot to {0}: the optimiser uses registers, or needs no storage at all.",
        "{2}에서는 {0}의 자리가 없습니다. 최적화로 레지스터에 두거나 아예 없앴습니다.",
    ),
    "moved.variables": ("Only {1} has {0}.", "{1}에만 {0:이} 있습니다."),
    "moved.undescribed": (
        "No debug information of {2} names {0}, so its variables are inferred from the code.",
        "{2}에는 {0}의 디버그 정보가 없어 변수를 코드에서 추정했습니다.",
    ),
    "moved.red_zone": (
        "{0} keeps slots below rsp, in the red zone, as a 64-bit function that calls nothing may.",
        "{0:은} rsp 아래의 레드 존에 슬롯을 둡니다. 아무것도 호출하지 않는 64비트 함수는 그럴 수 있습니다.",
    ),
    "moved.sizes": ("The types differ in size: {0}.", "타입의 크기가 다릅니다: {0}."),
    "moved.wide_sizes": (
        "Types such as long and pointers follow the width: {0} bytes.",
        "long, 포인터 같은 타입은 비트 수에 따라 크기가 바뀝니다: {0}바이트.",
    ),
    "moved.order": (
        "From high to low, the variables are {0} in {1}, but {2} in {3}. {4}",
        "높은 주소부터 변수의 순서가 {1}에서는 {0}, {3}에서는 {2}입니다. {4}",
    ),
    "moved.depths": ("Bytes below RET: {0}.", "RET에서 아래쪽으로 떨어진 거리: {0}."),
    "moved.padding": (
        "Padding goes from {0} to {1} bytes. {2}",
        "더미가 {0}바이트에서 {1}바이트가 됩니다. {2}",
    ),
    "reason.padding": ("In {0}: {1}.", "{0}: {1}."),
    "moved.distance": (
        "{0} is {1} bytes from RET in {2}, and {3} in {4}: {5}.",
        "{0}에서 RET까지의 거리가 {2}에서는 {1}, {4}에서는 {3}입니다: {5}.",
    ),
}
