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
    "found.never_undone": ("Never undone: {0}.", "되돌리지 않은 명령: {0}."),
    "found.wrong_return": (
        "{0} returns to {1}, not to its caller at {2}.",
        "{0:이} 호출한 곳인 {2:이} 아니라 {1:로} 돌아갑니다.",
    ),
    "found.leap": (
        "{0} leaps to {1}, outside {2}'s frame. The frames shown are still the true ones.",
        "{0:이} {2}의 프레임 밖인 {1:로} 건너뜁니다. 표시된 프레임은 여전히 실제 호출 관계입니다.",
    ),
}
