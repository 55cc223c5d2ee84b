"""What each instruction did."""

WORDS = {
    "so": ("{0}: {1}.", "{0}. {1}입니다."),
    "sentence": ("{0}.", "{0}."),
    "now": ("{0} is now {1}", "{0:은} 이제 {1}"),
    "wrote": ("{0:byte} at {1}", "{1}에 {0}바이트"),
    "operand.local": ("the local {0}", "지역변수 {0}"),
    "operand.parameter": ("the parameter {0}", "매개변수 {0}"),
    "operand.global": ("the global {0}", "전역변수 {0}"),
    "operand.static": ("the static {0}", "정적 변수 {0}"),
    "operand.released": ("released stack at {0}", "해제된 스택 {0}"),
    "operand.memory": ("memory at {0}", "메모리 {0}"),
    "operand.slot": ("the {0} at {1}", "{1}의 {0}"),
    "operand.room": ("the room for {0}", "{0}의 자리"),
    "operand.low": ("the low half of {0}", "{0}의 아래쪽 절반"),
    "operand.high": ("the high half of {0}", "{0}의 위쪽 절반"),
    "operand.part": ("{1:byte} at +{2} of {0}", "{0}의 +{2}부터 {1}바이트"),
    "operand.guard": ("the thread's reference canary", "스레드의 원본 카나리"),
    "operand.thread": ("thread-local memory", "스레드 지역 메모리"),
    "operand.unrecorded": ("a value that was not recorded", "기록되지 않은 값"),
    # Data
    "do.put": ("Puts {0} in {1}.", "{1}에 {0:을} 넣습니다."),
    "do.copy": ("Copies {0} into {1}.", "{0:을} {1}에 복사합니다."),
    "do.load": ("Loads {0} from {1} into {2}.", "{1}의 값 {0:을} {2}에 읽어 옵니다."),
    "do.load_unset": (
        "Loads {0} from {1} into {2}. Nothing has set it: these are leftover bytes.",
        "{1}에서 {0:을} {2}에 읽어 옵니다. 값을 넣은 적이 없으므로 이전에 남은 바이트입니다.",
    ),
    "do.store": ("Stores {0} in {1}.", "{1}에 {0:을} 저장합니다."),
    "do.spill": ("Stores {0}, which arrived in {1}, in {2}.", "{1:로} 전달받은 {0:을} {2}에 저장합니다."),
    "do.red_zone": (
        "That is below {0}, in the red zone, which a function that calls no other may use.",
        "이곳은 {0} 아래의 레드 존으로, 다른 함수를 호출하지 않는 함수가 쓸 수 있습니다.",
    ),
    "do.canary": (
        "Places the canary, {0}, between the locals and RET.",
        "지역변수와 RET 사이에 카나리 {0:을} 놓습니다.",
    ),
    "do.address": ("Puts the address of {0}, {1}, in {2}.", "{0}의 주소 {1:을} {2}에 넣습니다."),
    "do.compute": (
        "Computes {0} into {1}, reading no memory.",
        "메모리를 읽지 않고 {0:을} 계산해 {1}에 넣습니다.",
    ),
    "do.fill": ("Fills {0:byte} at {1}.", "{1}부터 {0}바이트를 채웁니다."),
    "do.copy_block": ("Copies {0:byte} to {1}.", "{1}에 {0}바이트를 복사합니다."),
    "do.fload": ("Loads {0} onto the floating-point registers.", "{0:을} 부동소수점 레지스터에 올립니다."),
    "do.fstore": (
        "Stores {0} from the floating-point registers in {1}.",
        "부동소수점 레지스터의 {0:을} {1}에 저장합니다.",
    ),
    "do.widen": (
        "Widens the accumulator, spreading its sign over {0}.",
        "누산기의 부호를 {0}까지 확장합니다.",
    ),
    "do.zero": ("Sets {0} to 0.", "{0:을} 0으로 만듭니다."),
    "do.add": ("Adds {1} to {0}", "{0}에 {1:을} 더합니다"),
    "do.adc": ("Adds {1} and the carry to {0}", "{0}에 {1:과} 캐리를 더합니다"),
    "do.sub": ("Subtracts {1} from {0}", "{0}에서 {1:을} 뺍니다"),
    "do.sbb": ("Subtracts {1} and the borrow from {0}", "{0}에서 {1:과} 빌림을 뺍니다"),
    "do.mul": ("Multiplies {0} by {1}", "{0}에 {1:을} 곱합니다"),
    "do.div": ("Divides {0} by {1}", "{0:을} {1:로} 나눕니다"),
    "do.divide": (
        "Divides {0} by {1}: the quotient, {2}, goes to {3}, and the remainder, {4}, to {5}.",
        "{0:을} {1:로} 나눕니다. 몫 {2:은} {3}에, 나머지 {4:은} {5}에 들어갑니다.",
    ),
    "do.and": ("ANDs {0} with {1}", "{0:과} {1:을} AND 연산합니다"),
    "do.or": ("ORs {0} with {1}", "{0:과} {1:을} OR 연산합니다"),
    "do.xor": ("XORs {0} with {1}", "{0:과} {1:을} XOR 연산합니다"),
    "do.shl": ("Shifts {0} left by {1}", "{0:을} 왼쪽으로 {1}비트 옮깁니다"),
    "do.shr": ("Shifts {0} right by {1}", "{0:을} 오른쪽으로 {1}비트 옮깁니다"),
    "do.inc": ("Adds 1 to {0}", "{0}에 1을 더합니다"),
    "do.dec": ("Subtracts 1 from {0}", "{0}에서 1을 뺍니다"),
    "do.neg": ("Negates {0}", "{0}의 부호를 바꿉니다"),
    "do.not": ("Inverts each bit of {0}", "{0}의 모든 비트를 뒤집습니다"),
    "do.other": ("Executes {0}", "{0} 명령을 실행합니다"),
    "do.nop": ("Does nothing.", "아무 일도 하지 않습니다."),
    "do.endbr": (
        "Marks a place where an indirect jump may land, and does nothing else.",
        "간접 점프가 도착할 수 있는 곳임을 표시할 뿐입니다.",
    ),
    # Decisions
    "do.cmp": (
        "Compares {0} with {1}; only the flags change.",
        "{0:과} {1:을} 비교합니다. 플래그만 바뀝니다.",
    ),
    "do.test": (
        "Tests {0} for the bits of {1}; only the flags change.",
        "{0}에 {1}의 비트가 있는지 검사합니다. 플래그만 바뀝니다.",
    ),
    "do.test_zero": (
        "Compares {0} with 0; only the flags change.",
        "{0:을} 0과 비교합니다. 플래그만 바뀝니다.",
    ),
    "do.jump": ("Jumps to {0}.", "{0:로} 점프합니다."),
    "do.branch": ("Jumps if {0}: it is, so on to {1}.", "{0} 점프합니다. 조건이 맞아 {1:로} 갑니다."),
    "do.fall_through": (
        "Jumps if {0}: it is not, so on to the next instruction.",
        "{0} 점프합니다. 조건이 맞지 않아 다음 명령으로 갑니다.",
    ),
    "do.count": ("Counts {0} down to {1}.", "{0:을} 1 줄여 {1:로} 만듭니다."),
    "if.nonzero": ("that is nonzero", "0이 아니면"),
    "if.equal": ("equal", "같으면"),
    "if.unequal": ("unequal", "다르면"),
    "if.less": ("less", "작으면"),
    "if.at_most": ("less or equal", "작거나 같으면"),
    "if.greater": ("greater", "크면"),
    "if.at_least": ("greater or equal", "크거나 같으면"),
    "if.below": ("less (unsigned)", "부호 없이 작으면"),
    "if.not_above": ("less or equal (unsigned)", "부호 없이 작거나 같으면"),
    "if.above": ("greater (unsigned)", "부호 없이 크면"),
    "if.not_below": ("greater or equal (unsigned)", "부호 없이 크거나 같으면"),
    "if.negative": ("negative", "음수이면"),
    "if.not_negative": ("zero or positive", "음수가 아니면"),
    "if.other": ("{0}'s condition is met", "{0}의 조건이 맞으면"),
    # Room on the stack
    "do.push": ("Pushes {0}: {1} falls by {2}.", "{0:을} push합니다. {1:이} {2} 줄어듭니다."),
    "do.push_argument": (
        "Pushes {0} as an argument, for {1}: {2} falls by {3}.",
        "{0:을} {1}에 전달할 인자로 push합니다. {2:이} {3} 줄어듭니다.",
    ),
    "do.save_frame": (
        "Saves the caller's {0} on the stack. This is {1}'s SFP.",
        "호출한 함수의 {0:을} 스택에 저장합니다. 이것이 {1}의 SFP(이전 BP)입니다.",
    ),
    "do.save": (
        "Saves {0}, which {1} must give back unchanged.",
        "{1:이} 그대로 돌려줘야 하는 {0:을} 저장합니다.",
    ),
    "do.set_frame": (
        "Copies {0} into {1}, which from now on marks {2}'s frame.",
        "{0:을} {1}에 복사합니다. 이제 {1:이} {2} 스택 프레임의 기준입니다.",
    ),
    "do.argument_pointer": (
        "Keeps in {1} the address just above RET, {0}, since aligning the stack will lose track of it.",
        "스택을 정렬하면 위치를 잃으므로, RET 바로 위의 주소 {0:을} {1}에 보관합니다.",
    ),
    "do.realign": (
        "Rounds {0} down to a multiple of {1}, skipping {2:byte}.",
        "{0:을} {1}의 배수로 내립니다. {2}바이트를 건너뜁니다.",
    ),
    "do.copy_return": (
        "Pushes a copy of {0}, so that the aligned frame looks like any other. {1} returns through the real one, above.",
        "정렬한 프레임도 보통 프레임처럼 보이도록 {0}의 사본을 push합니다. {1:은} 위쪽의 진짜 RET로 돌아갑니다.",
    ),
    "do.save_argument_pointer": (
        "Saves {0}. The epilogue reloads {3} from it to reach the real RET.",
        "{0:을} 저장합니다. 에필로그는 이 값으로 {3:을} 되돌려 진짜 RET를 찾습니다.",
    ),
    "do.unalign": (
        "Reloads {0} from {1}, back to the real RET.",
        "{1:로} {0:을} 되돌려 진짜 RET를 가리키게 합니다.",
    ),
    "do.reserve": (
        "Reserves {1:byte} for {2}'s frame by lowering {0}.",
        "{0:을} 내려 {2}의 프레임에 {1}바이트를 확보합니다.",
    ),
    "do.align_call": (
        "Lowers {0} by {1:byte} of padding, so that it is a multiple of {2} once the arguments are pushed.",
        "인자를 push한 뒤 {0:이} {2}의 배수가 되도록 더미 {1}바이트를 둡니다.",
    ),
    "do.room_for_argument": (
        "Lowers {0} by {1:byte} to make room for an argument.",
        "인자를 놓을 {1}바이트만큼 {0:을} 내립니다.",
    ),
    "do.repay": (
        "Lowers {0} by the {1:byte} that the callee's ret removed, so that {2}'s frame is whole again.",
        "호출된 함수의 ret이 치운 {1}바이트만큼 {0:을} 내려 {2}의 프레임을 되돌립니다.",
    ),
    "do.allocate": (
        "Lowers {0} by {1:byte}, a size worked out at run time.",
        "실행 중에 계산한 {1}바이트만큼 {0:을} 내립니다.",
    ),
    "do.lower": ("Lowers {0} by {1:byte}.", "{0:을} {1}바이트 내립니다."),
    "do.leap": ("Moves {0} to {1}.", "{0:을} {1:로} 옮깁니다."),
    "do.pop": (
        "Pops {0} into {1}: {2} rises by {3}, and the bytes stay in memory.",
        "{0:을} {1:로} pop합니다. {2:이} {3} 늘어나고, 메모리의 값은 그대로 남습니다.",
    ),
    "do.pop_frame": (
        "Pops SFP ({0}) into {1}, which is the caller's again.",
        "SFP ({0})를 {1:로} pop해 호출한 함수의 {1:을} 되살립니다.",
    ),
    "do.pop_other": ("But that slot holds the saved {0}.", "하지만 그 슬롯은 저장된 {0}입니다."),
    "do.pop_missed": (
        "That was not SFP, which lies {0:byte} higher.",
        "꺼낸 것은 SFP가 아닙니다. SFP는 {0}바이트 위에 있습니다.",
    ),
    "do.restore": ("Pops the saved {1} ({0}) back into it.", "저장해 둔 {1} ({0}) 값을 pop해 되살립니다."),
    "do.leave": (
        "Two in one: mov {0}, {1} copies {1} into {0}, releasing {2:byte}; then pop {1} restores SFP ({3}).",
        "두 명령과 같습니다. mov {0}, {1:은} {1:을} {0}에 복사해 {2}바이트를 해제하고, pop {1:은} SFP ({3})를 되살립니다.",
    ),
    "do.leave.att": (
        "Two in one: mov %{1}, %{0} copies {1} into {0}, releasing {2:byte}; then pop %{1} restores SFP ({3}).",
        "두 명령과 같습니다. mov %{1}, %{0:은} {1:을} {0}에 복사해 {2}바이트를 해제하고, pop %{1:은} SFP ({3})를 되살립니다.",
    ),
    "do.enter_frame.att": (
        "Three in one: push %{1}, mov %{0}, %{1}, and sub ${2}, %{0}.",
        "push %{1}, mov %{0}, %{1}, sub ${2}, %{0} 세 명령과 같습니다.",
    ),
    "do.enter_frame": (
        "Three in one: push {1}, mov {1}, {0}, and sub {0}, {2}.",
        "push {1}, mov {1}, {0}, sub {0}, {2} 세 명령과 같습니다.",
    ),
    "do.push_all": (
        "Pushes all eight registers: {0} falls by {1}.",
        "레지스터 여덟 개를 모두 push합니다. {0:이} {1} 줄어듭니다.",
    ),
    "do.pop_all": (
        "Pops all the registers back: {0} rises by {1}.",
        "레지스터를 모두 pop해 되살립니다. {0:이} {1} 늘어납니다.",
    ),
    "do.library_resumes": (
        "Calls {0}, which does not return but resumes at {1}.",
        "{0:을} 호출합니다. 반환하지 않고 {1}에서 이어집니다.",
    ),
    "do.leave_astray": (
        "Copies {1} into {0}, but it holds {2}, not this frame; then pops {3} from there into {1}.",
        "{1:을} {0}에 복사하지만 그 값은 이 프레임이 아닌 {2}입니다. 이어서 그곳의 {3:을} {1:로} pop합니다.",
    ),
    "do.release": (
        "Raises {0} by {1:byte}, which are released but not erased.",
        "{0:을} {1}바이트 올립니다. 해제될 뿐 지워지지는 않습니다.",
    ),
    "do.clean_up": (
        "The caller cleans up after {0}: {1} rises by {2}, over {3}.",
        "호출한 쪽이 {0}의 인자를 정리합니다. {1:이} {2} 늘어나 {3:을} 해제합니다.",
    ),
    "gone.arguments": ("{0:byte} of arguments", "인자 {0}바이트"),
    "gone.alignment": (
        "{0:byte} of padding that kept the call {1}-byte aligned",
        "호출을 {1}바이트로 정렬하려고 둔 더미 {0}바이트",
    ),
    "gone.frame": ("{0:byte} of its own frame", "자기 프레임 {0}바이트"),
    # Calls and returns
    "do.enter": (
        "{0} is entered. {1} points at its return address.",
        "{0}에 들어왔습니다. {1:은} 반환 주소(RET)를 가리킵니다.",
    ),
    "do.entry_point": (
        "The kernel starts the process at {0}. {1} points at argc.",
        "커널이 {0}에서 프로세스를 시작합니다. {1:은} argc를 가리킵니다.",
    ),
    "do.call": (
        "Calls {0}: pushes the next instruction's address, {1}, as RET, and jumps.",
        "{0:을} 호출합니다. 다음 명령의 주소 {1:을} RET로 push하고 점프합니다.",
    ),
    "do.call_next": (
        "Calls the next instruction, only to push its address, {0}.",
        "다음 명령의 주소 {0:을} push하려고 그곳을 호출합니다.",
    ),
    "do.thunk": (
        "Calls a helper that reads {0}, which position-independent code needs.",
        "위치 독립 코드에 필요한 {0} 값을 읽는 보조 함수를 호출합니다.",
    ),
    "do.tail_call": (
        "Jumps to {0}, a tail call, which takes over this frame's RET.",
        "{0:로} 점프합니다. 꼬리 호출이므로 이 프레임의 RET를 물려받습니다.",
    ),
    "do.return": ("Pops RET ({0}) into {1}: back to {2}.", "RET ({0})를 {1:로} pop해 {2:로} 돌아갑니다."),
    "do.return_damaged": ("Pops the overwritten RET, {0}, into {1}.", "변조된 RET {0:을} {1:로} pop합니다."),
    "do.return_astray": (
        "Pops {0} into {1}, though {2} was not pointing at RET.",
        "{2:이} RET를 가리키지 않는데도 {0:을} {1:로} pop합니다.",
    ),
    "do.callee_cleans": (
        "It also removes {0:byte} of its own arguments.",
        "자기 인자 {0}바이트도 함께 정리합니다.",
    ),
    "do.result": ("The result, {0}, is in {1}.", "반환값 {0:은} {1}에 있습니다."),
    "do.unwound": ("Jumps out of {0:frame}, to {1}.", "프레임 {0}개를 벗어나 {1:로} 점프합니다."),
    "do.library": (
        "Calls {0} in a library, which returns with {1} = {2}.",
        "라이브러리 함수 {0:을} 호출합니다. 돌아온 뒤 {1} = {2}입니다.",
    ),
    "do.library_running": ("Calls {0} in a library.", "라이브러리 함수 {0:을} 호출합니다."),
    "do.library_tail": (
        "Jumps to {0} in a library, which returns in this function's place. The program goes on at {1}.",
        "라이브러리 함수 {0:로} 점프하고, 그 함수가 대신 반환합니다. 프로그램은 {1}에서 이어집니다.",
    ),
    "do.library_unwinds": (
        "Calls {0}, which drops {1:frame} and resumes at {2}.",
        "{0:을} 호출합니다. 프레임 {1}개를 버리고 {2}에서 이어집니다.",
    ),
    "do.syscall": (
        "Asks the kernel for {0}, which returns with {1} = {2}.",
        "시스템 콜 {0:을} 요청합니다. 돌아온 뒤 {1} = {2}입니다.",
    ),
    "do.syscall_running": ("Asks the kernel for {0}.", "시스템 콜 {0:을} 요청합니다."),
    "do.wrote": ("It wrote {0}.", "{0:을} 썼습니다."),
    "do.calls_back": ("The library then calls {0}.", "이어서 라이브러리가 {0:을} 호출합니다."),
    "do.called_by_library": ("A library calls {0}.", "라이브러리가 {0:을} 호출합니다."),
    "do.signal": (
        "{0} arrives: the kernel saves the registers on the stack and enters {1}.",
        "{0:이} 도착해 커널이 레지스터를 스택에 저장하고 {1}에 들어갑니다.",
    ),
    "do.resume": ("The program goes on at {0}.", "프로그램이 {0}에서 이어집니다."),
}
