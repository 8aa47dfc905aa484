#!/bin/sh
# start.sh COMMAND [ARGUMENT]...: run a module of this folder on a Python that is new enough.
# A file that took a closed stream's number would be mistaken for it.
true 9>&2 || exec 2>/dev/null
true 2>/dev/null 9>&1 || exec >/dev/null
true 2>/dev/null 9<&0 || exec </dev/null
# -S skips a sitecustomize or a .pth file, which may print.
for python in python3 python python3.14 python3.13 python3.12 python3.11 python3.10; do
    if "$python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 10))' >/dev/null 2>&1; then
        exec "$python" -I -S "$(dirname "$0")/__main__.py" "$@"
    fi
done
echo "devcheck: needs Python 3.10 or later, and PATH has none" >&2
exit 2
