# shellcheck shell=bash
# Bash completion for every tool of Shockwave. It learns options and their values from --help.

# Prints what stands for an option's value, such as FILE or yes|no; nothing for a flag.
_shockwave_value() {
	"$1" --help 2>/dev/null | awk -v option="$2" '$1 == option && index($0, "  " option " ") == 1 {
		value = substr($0, length(option) + 4)
		sub(/ .*/, "", value)
		print value
	}'
}

_shockwave() {
	local tool=$1 word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words value i

	COMPREPLY=()
	# Bash splits --name=value into three words.
	[[ $word == = ]] && word=
	[[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] && return
	done
	[[ $option == --* ]] && value=$(_shockwave_value "$tool" "$option")

	if [[ ${tool##*/} == sw-sim && $option == --policy ]]; then
		words=$("$tool" --gpus 1 --policy '?' 2>&1 </dev/null | sed -n 's/.* is not one of //p' | tr -d ,)
	elif [[ ${value-} == *'|'* || ${value-} == '{'* ]]; then
		words=${value//[|,\{\}]/ }
	elif [[ ${value-} == DIR ]]; then
		compopt -o dirnames +o default 2>/dev/null
	elif [[ ${value-} && $value != *FILE* ]]; then
		compopt +o default 2>/dev/null
	elif [[ $word == -* ]]; then
		words="--help --version $("$tool" --help 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\) .*/\1/p')"
	elif [[ ${tool##*/} == sw-plot ]] && ((COMP_CWORD == 1)); then
		words=$("$tool" --help 2>/dev/null | sed -n 's/^  PLOT  *//p' | tr -d ,)
	elif [[ ${tool##*/} == sw-study && -z ${value-} ]]; then
		words=$("$tool" --help 2>/dev/null | sed -n 's/^The studies: \(.*\)\.$/\1/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word" | sort -u)
}

complete -o default -F _shockwave @TOOLS@
