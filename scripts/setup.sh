# shellcheck shell=bash
# Install whatever this checkout lacks: system packages, then .venv. Sourced by run and test.

say() { printf 'framewatch: %s\n' "$*"; }
fail() { say "$*"; exit 2; }
have() { command -v "$1" >/dev/null; }

# Each need, with the packages that meet it on Debian or Ubuntu, Fedora, and Arch.
packages_for() {
    case $1 in
        gcc) echo 'gcc libc6-dev|gcc|gcc' ;;
        g++) echo 'g++|gcc-c++|gcc' ;;
        c32) echo 'gcc-multilib|glibc-devel.i686 libgcc.i686|lib32-glibc lib32-gcc-libs' ;;
        c++32) echo 'g++-multilib|libstdc++-devel.i686|lib32-gcc-libs' ;;
        *) echo "$1|$1|$1" ;;
    esac
}

# package_names COLUMN NEED...
package_names() {
    local column=$1 need
    shift
    for need; do packages_for "$need"; done | cut -d'|' -f"$column" | tr ' ' '\n' | sort -u | paste -sd' '
}

is_recent() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; }

find_python() {
    local python
    for python in python3 python3.15; do
        if is_recent "$python"; then
            echo "$python"
            return
        fi
    done
    return 1
}

# links_32 COMPILER LANGUAGE HEADER
links_32() {
    local output status=0
    output=$(mktemp)
    printf '#include <%s>\nint main(void) { return 0; }\n' "$3" |
        "$1" -m32 -x "$2" - -o "$output" 2>/dev/null || status=$?
    rm -f "$output"
    return "$status"
}

stamp_is() { [[ -f $venv/.stamp-$1 && $(<"$venv/.stamp-$1") == "$2" ]]; }
stamp() { printf '%s\n' "$2" >"$venv/.stamp-$1"; }

# Changes whenever a system package does, so that the slow test of linking runs only then.
package_state() { stat -c %Y /var/lib/dpkg/status /var/lib/rpm/ /var/lib/pacman/local 2>/dev/null || true; }

# A virtual environment holds absolute paths, so it does not survive a move of the checkout.
venv_works() {
    [[ -x $venv/bin/pip ]] && is_recent "$venv/bin/python" &&
        { [[ ! -f $venv/.stamp-home ]] || stamp_is home "$root"; }
}

unmet_needs() {
    local tool
    for tool in gcc g++ gdb nasm "$@"; do
        have "$tool" || { [[ $tool == chromium ]] && have chromium-browser; } || echo "$tool"
    done
    if ! stamp_is system "$(package_state)"; then
        links_32 gcc c errno.h || echo c32
        links_32 g++ c++ cstdlib || echo c++32
    fi
}

# shellcheck disable=SC2086  # the lists hold plain words, and are meant to be split
install_system_packages() {
    local needs names sudo=
    needs=$(unmet_needs "$@")
    [[ $needs ]] || return 0
    names=$(package_names 1 $needs)
    if ! have apt-get; then
        say "install these packages, then run this again:"
        echo "  Debian, Ubuntu:  $names"
        echo "  Fedora:          $(package_names 2 $needs)"
        echo "  Arch (multilib): $(package_names 3 $needs)"
        exit 2
    fi
    if ((EUID != 0)); then
        have sudo || fail "sudo is missing. As root, run: apt-get update && apt-get install $names"
        sudo=sudo
    fi
    say "installing with ${sudo:+sudo }apt-get: $names"
    $sudo apt-get update -qq || say "apt-get update failed; trying with the package lists at hand"
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=120 $names || fail "apt-get could not install: $names"
    hash -r
    needs=$(unmet_needs "$@")
    [[ -z $needs ]] || fail "installed, but not usable: $(package_names 1 $needs). Check PATH and the compiler."
}

# create_venv PYTHON
create_venv() {
    say "creating .venv"
    "$1" -m venv --clear "$venv" || fail "could not create $venv"
    stamp home "$root"
}

# install_package EXTRAS
install_package() {
    local wanted
    wanted=$(cksum <"$root/pyproject.toml")
    [[ -x $venv/bin/framewatch ]] && stamp_is "package$1" "$wanted" && return
    say "installing framewatch$1 and its Python dependencies into .venv"
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".$1") ||
        fail "pip failed; its message is above"
    stamp package "$wanted"
    stamp "package$1" "$wanted"
}

# Where PYTHONDONTWRITEBYTECODE is set, every start would otherwise compile the package anew.
byte_compile() {
    local compiled=$venv/.stamp-compiled
    if [[ -f $compiled && -d $root/framewatch/__pycache__ ]]; then
        [[ $(find "$root/framewatch" -name '*.py' -newer "$compiled" -print -quit) ]] || return 0
    fi
    touch "$compiled"
    "$venv/bin/python" -m compileall -qq "$root/framewatch" || true
}

# set_up ROOT EXTRAS [TOOL...]
# A subshell with no input and no standard output: those, and the environment, belong to the traced program.
set_up() (
    root=$1 venv=$1/.venv extras=$2
    shift 2
    [[ $(uname -sm) == 'Linux x86_64' ]] || fail "this needs Linux on x86-64, and this machine is $(uname -sm)"
    if have flock; then  # two first runs at once must not both build .venv
        exec 9<"$root/scripts/setup.sh"
        flock 9 || true
    fi
    python=
    venv_works || python=$(find_python) ||
        fail "Python 3.15 or later is needed, with its venv module. Put one on PATH, as 'uv python install 3.15' does."
    install_system_packages "$@"
    [[ -z $python ]] || create_venv "$python"
    stamp_is system "$(package_state)" || stamp system "$(package_state)"
    install_package "$extras"
    byte_compile
) </dev/null >&2
