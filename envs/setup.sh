# Sourced by ./run and ./check: builds .venv from the lock if it is missing or out of date.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

find_python() {
    for candidate in "${PYTHON:-python3}" python3.13 python3.12 python3.11 python3.14; do
        if "$candidate" "$ROOT/envs/supported.py" 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    "${PYTHON:-python3}" "$ROOT/envs/supported.py" # says why
    return 1
}

# A virtual environment does not survive a move, so the folder is part of the stamp.
stamp="$ROOT $(cat "$ROOT/envs/lock.txt" "$ROOT/pyproject.toml" | cksum)"
if [ "$(cat "$VENV/stamp" 2>/dev/null)" != "$stamp" ]; then
    python=$(find_python)
    echo "Installing into $VENV. This takes a few minutes, once." >&2
    if grep -qsF "$VENV" "$VENV/bin/activate"; then
        "$python" -m venv "$VENV"
    else
        "$python" -m venv --clear "$VENV"
    fi
    if ! {
        "$VENV/bin/python" -m pip install --requirement "$ROOT/envs/lock.txt" &&
            "$VENV/bin/python" -m pip install --no-deps --no-build-isolation --editable "$ROOT"
    } >"$VENV/install.log" 2>&1; then
        tail -n 20 "$VENV/install.log" >&2
        echo "The installation failed; its whole log is $VENV/install.log." >&2
        exit 1
    fi
    echo "$stamp" >"$VENV/stamp"
fi
export PATH=$VENV/bin:$PATH
