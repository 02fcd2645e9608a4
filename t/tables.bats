#!/usr/bin/env bats
# The one reader: tables as people save them, and its limits.

load helper

# What sw-predict understood of a jobs table: it passes the columns on in their plain form.
understood() {
	local file=$1

	shift
	tsv 'job|epoch|batch|seconds' >log.tsv
	sw-predict --jobs "$file" log.tsv | columns "$@"
}

# reads FORMAT: the file that printf makes of this holds the two jobs that every form must give.
reads() {
	# shellcheck disable=SC2059 # the format is the file
	printf "$1" >sheet
	understood sheet job submit gpus | same 'a|0|1' 'b|90.5|2'
}

# rejects MESSAGE FORMAT
rejects() {
	# shellcheck disable=SC2059 # the format is the file
	printf "$2" >sheet
	tsv 'job|epoch|batch|seconds' >log.tsv
	refuses "$1" sw-predict --jobs sheet log.tsv
}

@test "line ends, a byte-order mark and blank lines change nothing" {
	reads 'job\tsubmit\tgpus\r\na\t0\t1\r\nb\t90.5\t2\r\n'
	reads 'job\tsubmit\tgpus\ra\t0\t1\rb\t90.5\t2\r'
	reads 'job,submit,gpus\r\r\na,0,1\r\r\nb,90.5,2\r\r\n'
	reads '\xef\xbb\xbfjob\tsubmit\tgpus\n\na\t0\t1\n \t\nb\t90.5\t2'
	reads '\xef\xbb\xbf"job","submit","gpus"\n"a","0","1"\n"b","90.5","2"'
}

@test "cells may be separated by commas, semicolons, bars or spaces" {
	reads 'job,submit,gpus\na,0,1\nb,90.5,2\n'
	reads 'job;submit;gpus\na;0;1\nb;90,5;2\n'
	reads 'job|submit|gpus|\na|0|1|\nb|90.5|2|\n'
	reads 'job  submit gpus\na      0    1\nb   90.5    2\n'
	reads 'job,submit,gpus\na,0,1\nb,"90,5",2\n'
	reads 'job\tsubmit\tgpus\na\t0\t1\nb\t90,5\t2\n'
}

@test "titles, case, padding, empty rows and a repeated header are skipped" {
	reads 'sep=;\nJobs, March\nExported:;2026-03-01\n;;\n JOB ; Submit ;GPUs\na ; 0; 1\n;;\nb;90,5;2\n'
	reads 'The job list\n\njob\tsubmit\tgpus\na\t0\t1\njob\tsubmit\tgpus\nb\t90.5\t2\n'
	reads 'job\tsubmit\tgpus\t\t\n a\t 0\t1\xc2\xa0\t\t\nb \t90.5\t2\t\t\n'
}

@test "UTF-16 is read in either order, with or without its mark, gzipped or not" {
	for encoding in UTF-16 UTF-16LE UTF-16BE; do
		{
			tsv 'job|submit|gpus|profile'
			seq 20000 | sed 's/.*/é𝄞&\t&\t1\t"32:60,64:30"/'
		} | iconv -f UTF-8 -t $encoding >sheet
		gzip <sheet >sheet.gz
		for file in sheet sheet.gz; do
			understood $file job submit profile | sed 's/é𝄞\(.*\)|\1|//' | uniq -c |
				awk '{ print $1, $2 }' | same '20000 32:60,64:30'
		done
	done
}

@test "quotes are CSV's between commas, and text between tabs" {
	printf 'job,submit,gpus,x_note\n"a, ""b""",0,1,"two\nlines"\n5" disk,1,1,\n' >sheet
	understood sheet job x_note | same 'a, "b"|two\nlines' '5" disk|'
	tsv 'job|submit|gpus|x_note' '"a"|0|1|"open' >sheet
	understood sheet job x_note | same '"a"|"open'
}

@test "lists lose the quotes that a spreadsheet gives them even between tabs" {
	tsv 'job|submit|gpus|profile|types' 'a|0|1|"32:60, 64:30"|"a100,v100"' >sheet
	understood sheet profile types | same '32:60,64:30|a100,v100'
	cp -R "$ROOT/examples/snapshot" D
	sed -i 's/gpu2:0.*gpu2:3/"&"/' D/leases.tsv
	diff <(sw-plan D) <(sw-plan "$ROOT/examples/snapshot")
}

@test "ISO dates are Unix time, whatever the zone of the machine" {
	tsv 'job|submit|gpus' 'a|2024-02-29|1' 'b|2024-02-29 09:30|1' 'c|2024-02-29T09:30:01.5Z|1' \
		'd|2024-02-29T09:30:00-02:30|1' >sheet
	TZ=Asia/Tokyo understood sheet submit | same 1709164800 1709199000 1709199001.5 1709208000
	rejects "sheet:2: submit: '2023-02-29' is not" 'job,submit,gpus\na,2023-02-29,1\n'
	tsv 'job|submit|gpus' 'a|2026-1-1|1' 'b|2026/01/01 1:00 UTC|1' 'c|2026-01-01T01:00+01|1' >sheet
	understood sheet submit | same 1767225600 1767225600 1767229200
	for date in 2026-1 2026-01-32 26-01-01 2026-01-01T24:00 2026-01-01T9:5 2026-01-01T09:30+24; do
		rejects "'$date' is not" "job,submit,gpus\na,$date,1\n"
	done
	rejects 'a date like 2026-01-31' 'job,submit,gpus\na,01/02/2026,1\n'
}

@test "durations are Slurm's, but a bare number is seconds" {
	tsv 'job|submit|gpus|Limit (s)' 'a|0|1|90' 'b|0|1|30:00' 'c|0|1|2:00:05' 'd|0|1|1-12' \
		'e|0|1|1-00:30' 'f|0|1|2-00:00:01' 'g|0|1|UNLIMITED' >sheet
	understood sheet limit_s | same 90 1800 7205 129600 88200 172801 ''
	rejects 'a duration like' 'job,submit,gpus,limit_s\na,0,1,1:75\n'
}

@test "fixed words may have any case, and yes and no their usual spellings" {
	tsv 'job|submit|gpus|mode|preemptible' 'a|0|1|GNS|TRUE' 'b|0|1| Static|0' >sheet
	understood sheet mode preemptible | same 'gns|yes' 'static|no'
}

@test "in our own dialect a point is a decimal point, in any order of rows" {
	for times in '0 12.340' '12.340 0' '600 1.200' '0 92 641 1.109 2.138' '46053.39583'; do
		{ tsv 'job|submit|gpus' && tr ' ' '\n' <<<"$times" | awk '{ print "j" NR "\t" $1 "\t1" }'; } >sheet
		understood sheet job submit | sort | cut -d '|' -f 2 | paste -s -d ' ' | same "$times"
		sw-import --from table sheet | diff sheet -
	done
	tsv 'job|submit|gpus|epochs' 'a|0|1|3' >jobs.tsv
	tsv 'job|epoch|batch|seconds' 'a|1|32|60' 'a|2|32|59.870' >padded.tsv
	tsv 'job|epoch|batch|seconds' 'a|1|32|60' 'a|2|32|59.87' >short.tsv
	sw-predict --jobs jobs.tsv --now 500 short.tsv >expected
	sw-predict --jobs jobs.tsv --now 500 padded.tsv | diff expected -
}

@test "a sum with another label than Total is named" {
	for label in Summe Gesamtergebnis Somme 合計; do
		printf 'job;submit;gpus\na;0;1\nb;10;2\n%s;10;3\n' "$label" >sheet
		sw-import --from table sheet 2>&1 >/dev/null | has "sheet:4: '$label' is read as a row, but looks like a sum"
	done
}

@test "twin jobs called sum or total are taken for no sum in the tables that we write" {
	tsv 'job|submit|gpus|name|regimes|profile' 'a|0|1|sum|1:1|1:100' 'b|0|1|sum|1:1|1:100' \
		'total.1|0|2|total|1:100|1:100' 'total.2|0|2|total|1:100|1:100' >trace
	sw-sim --gpus 8 --record snapshot --at 5 trace 2>&1 >/dev/null | same
	columns name <snapshot/priors.tsv | same sum sum
	sw-plan snapshot 2>&1 >/dev/null | same
}

@test "in our own dialect a job may be called total" {
	tsv 'job|submit|gpus' 'a|0|1' 'b|0|1' 'total|0|2' >sheet
	understood sheet job gpus | same 'a|1' 'b|1' 'total|2'
	sw-import --from table sheet | diff sheet -
}

@test "a spreadsheet's 1,234 or 1.234 is refused unless the table shows its decimal separator" {
	printf 'job;submit;gpus\na;1,234;1\nb;2,5;1\n' >sheet
	understood sheet submit | same 1.234 2.5
	printf 'job,submit,gpus\na,0,1\nb,1.234,1\n' >sheet
	understood sheet submit | same 0 1.234
	printf 'job,submit,gpus\na,0.000,1\nb,1.200,1\n' >sheet
	understood sheet submit | same 0.000 1.200
	rejects "sheet:2: submit: '1,234' is ambiguous" 'job;submit;gpus\na;1,234;1\n'
	rejects "'1,234' is ambiguous" 'job\tsubmit\tgpus\na\t1,234\t1\nb\t2,5\t1\nc\t2.5\t1\n'
	rejects "sheet:2: submit: '1.234' is ambiguous" 'job;submit;gpus\na;1.234;1\n'
	rejects "'1.234' is ambiguous" 'job\tsubmit\tgpus\na\t1.234\t1\nb\t2,5\t1\n'
	rejects "'1.234' is ambiguous" 'job\tsubmit\tgpus\nb\t2,5\t1\na\t1.234\t1\n'
	rejects "sheet:3: submit: '1.200' is ambiguous" 'job,submit,gpus\na,600,1\nb,1.200,1\n'
	rejects "sheet:5: submit: '1.109' is ambiguous" 'job,submit,gpus\na,0,1\nb,92,1\nc,641,1\nd,1.109,1\ne,2.138,1\n'
	rejects 'thousands separators' 'job;submit;gpus\na;1.234,5;1\n'
	rejects 'a cell that holds a comma needs quotes' 'job,submit,gpus,user\na,90,5,1,\n'
}

@test "a misspelt column suggests the right one" {
	rejects "gpus: the column is missing; should 'gups' be 'gpus'?" 'job\tsubmit\tgups\n'
	rejects "should 'submit_time' be 'submit'?" 'job,Submit time,gpus\n'
	rejects "sheet:1: wieght: should this be 'weight'?" 'job\tsubmit\tgpus\twieght\n'
	rejects "preemptable: should this be 'preemptible'?" 'job,submit,gpus,preemptable\n'
	rejects "should this be 'limit_s', in seconds?" 'job\tsubmit\tgpus\tlimit\n'
	tsv 'job|submit|gpus|x_wieght|node|note' 'a|0|1|2|n|t' >sheet
	understood sheet x_wieght node note | same '2|n|t'
}

@test "what is not a table of rows is refused with its cause" {
	rejects 'sheet:1: no header' ''
	rejects 'gpus: the column is repeated' 'job,submit,gpus,GPUs\n'
	rejects 'sheet:2: the row has 2 cells, and the header 3' 'job\tsubmit\tgpus\na\t0\n'
	rejects 'sheet:2: a quote is not closed' 'job,submit,gpus\n"a,0,1\nb,0,1\n'
	rejects 'sheet:4: this is a row of totals' 'job,submit,gpus\na,1,1\nb,2,2\nTotal,3,3\n'
	rejects 'sheet:1: this looks like a row' 'a,0,1\njob,submit,gpus\nb,0,1\n'
	rejects 'day numbers' 'job;submit;gpus\na;46053,39583;1\n'
	rejects 'a fraction has a point' 'job;submit;gpus;profile\na;0;1;32:60,5\n'
	rejects 'is left empty' 'job,submit,gpus,weight\na,0,1,NA\n'
	rejects 'save the file as UTF-8' 'job,submit,gpus\n\xe9,0,1\n'
	rejects 'a NUL byte' 'job\tsubmit\tgpus\na\0\t0\t1\n'
	rejects 'a workbook' 'PK\3\4'
	rejects 'this is JSON' '[{"job": "a"}]\n'
	rejects 'the UTF-16 text is cut off' '\xff\xfej\0o\0b'
}

@test "a gzip file that is cut off or damaged is not taken for a short table" {
	tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
	{
		tsv 'job|epoch|batch|seconds'
		seq 5000 | sed 's/.*/a\t&\t1\t1/'
	} | gzip >whole.gz
	head -c -20 whole.gz >cut.gz
	refuses 'cut off' sw-predict --jobs jobs.tsv cut.gz
	{ head -c -8 whole.gz && printf 12345678; } >damaged.gz
	refuses 'damaged' sw-predict --jobs jobs.tsv damaged.gz
}

@test "every table of a snapshot may come from a spreadsheet" {
	mkdir D
	for table in "$ROOT"/examples/snapshot/*.tsv; do
		{
			echo 'Our cluster'
			sed '1s/.*/\U&/; s/\t/";"/g; s/.*/"&"\r/' "$table"
		} | iconv -t UTF-16 >"D/${table##*/}"
	done
	sw-plan --show "$ROOT/examples/snapshot" >expected
	sw-plan --show D | diff expected -
}

@test "input beyond a limit is refused without being read to its end" {
	tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
	refuses 'stdin:1: the line is longer than 64 MiB' sw-predict --jobs jobs.tsv < <(tr '\0' a </dev/zero)
	refuses 'stdin:2: a quote is not closed' sw-predict --jobs jobs.tsv < <(
		printf 'job,epoch,batch,seconds\n"'
		yes "$(printf '%01000d' 0)"
	)
	refuses 'more than 16384 columns' sw-predict --jobs jobs.tsv < <(seq -s , 16385)
	head -c 16M /dev/zero | tr '\0' '\n' | gzip >blank.gz
	refuses 'unpacks to more than 1 GiB' sw-predict --jobs jobs.tsv < <(while cat blank.gz; do :; done)
	refuses 'stdin:4000002: more than 4000000 rows' sw-predict --settings - --jobs jobs.tsv < <(
		tsv 'key|value' && seq inf | sed 's/$/\t/'
	)
	tsv 'node|gpus' 'n|4097' >cluster.tsv
	refuses 'not from 0 to 4096' sw-sim --cluster cluster.tsv "$ROOT/examples/trace.tsv"
	{ tsv 'node|gpus' && seq 4097 | sed 's/$/\t4096/'; } >cluster.tsv
	refuses 'cluster.tsv:4098: gpus: 16781312 in all is over the limit' sw-sim --cluster cluster.tsv "$ROOT/examples/trace.tsv"
	refuses 'stdin:1026: type: 1025 types is over the limit' sw-sim --cluster - "$ROOT/examples/trace.tsv" < <(
		tsv 'node|gpus|type' && seq inf | sed 's/.*/&\t1\t&/'
	)
	rejects 'more than 1024 batch sizes' "job\tsubmit\tgpus\tprofile\na\t0\t1\t$(seq -s , -f %g:1 1025)"
	run -2 sw-plan --window 501 "$ROOT/examples/snapshot"
}

@test "a log with endless batch sizes is read, with the surplus as the next known size" {
	tsv 'job|submit|gpus|epochs' 'a|0|1|2001' >jobs.tsv
	{ tsv 'job|epoch|batch|seconds' && seq 2000 | sed 's/.*/a\t&\t&\t1/'; } |
		sw-predict --jobs jobs.tsv | columns forecast | tr , '\n' | tail -n 2 | same 1023:1 1024:978
}

@test "durations and places may be typed as they are shown" {
	tsv 'job|submit|gpus|limit_s' 'a|0|3|2h' 'b|0|1|3h02m' 'c|0|1|1d01h' 'd|0|1|1.5m' 'e|0|1|10m05s' >jobs.tsv
	understood jobs.tsv limit_s | same 7200 10920 90000 90 605
	for bad in 2m1h 1h1h 3h02 h 1,5h 2hours; do
		rejects 'a duration like 3h02m' "job\tsubmit\tgpus\tlimit_s\na\t0\t1\t$bad\n"
	done
	tsv 'node|gpus' 'gpu1|2' '7|4' >cluster.tsv
	sed -i '3,$d' jobs.tsv
	tsv 'job|state|place|since' 'a|running|gpu1:0,1 7:3|0' >leases.tsv
	sw-plan --now 10 . | columns action place | tr '|,' '\n' | sort | same 7:3 extend gpu1:0 gpu1:1
	TZ=UTC sw-plan --show --now 1767225600 . | has '^At 2026-01-01 00:00:00:'
	sw-plan --show --now 10 --round 2m . | has '^20 rounds of 2m00s'
}

@test "outside a state folder, output goes through a link, and to /dev/stdout" {
	sw-gen --count 1 >trace.tsv
	echo old >real.tsv
	ln -s real.tsv link.tsv
	sw-sim --gpus 8 --schedule link.tsv trace.tsv >/dev/null
	[ -L link.tsv ]
	sed -n 1p real.tsv | same "$(tsv 'round|job|place')"
	sw-sim --gpus 8 --schedule /dev/stdout trace.tsv >both
	grep -Fxf real.tsv both | diff real.tsv -
}
