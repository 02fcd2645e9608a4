# shellcheck shell=bash

# harm HOW PATH ...: `shortened` keeps half of the lines, and `torn` cuts the last one. It changes
# the file itself, and so every record that shares it.
harm() {
	local path

	for path in "${@:2}"; do
		chmod u+w "$path"
		case $1 in
		removed) rm "$path" ;;
		emptied) truncate -s 0 "$path" ;;
		shortened) truncate -s "$(head -n $(($(wc -l <"$path") / 2)) "$path" | wc -c)" "$path" ;;
		torn) truncate -s -2 "$path" ;;
		esac
	done
}
