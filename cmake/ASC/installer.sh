#!/bin/sh
# Installs a package of custom operators, whose archive follows this script.
set -e
folder=${ASCEND_OPP_PATH:-$(dirname "$0")/opp}
for option; do
  case $option in
    --install-path=*) folder=${option#*=} ;;
    --quiet) ;;
    *) echo "usage: $0 [--install-path=DIR]" >&2 && exit 2 ;;
  esac
done
mkdir -p "$folder"
tail -n +"$(($(grep -an -m1 '^exit 0$' "$0" | cut -d: -f1) + 1))" "$0" | tar xz -C "$folder"
echo "Installed in $folder/vendors"
echo SUCCESS
exit 0
