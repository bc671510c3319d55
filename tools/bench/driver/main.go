// bench measures Sealant beside supraseal-c2 with the programs in its folder, and prints a table.
// A step that fails or runs out of time is reported, and the others still run.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A row is a group of steps that share their generated files.
type row struct {
	name      string
	steps     string
	byDefault bool
	run       func(*bench) error
	help      string
}

var rows = []row{
	{"winning", "main,peer", true, runWinning, "synthetic witnesses, through the drop-in"},
	{"kernels", "main,peer,skew", true, runKernels, "`sealant bench`, sppark, and skewed witnesses"},
	{"porep", "main,busy,winning,distinct,cap22,cap10,peer,disk", true, runPorep, "as winning"},
	{"snap", "main,peer", true, runSnap, "as winning"},
	{"window", "main,winning,cap10,peer", true, runWindow, "as winning"},
	{"cpu", "main", false, runCPU, "the CPU back end beside bellperson's prover; not in a bundle"},
	{"witnesses", "small,large", true, runWitnesses, "our witnesses against bellperson's, value for value"},
	{"public", "main", true, runPublic, "the public commit-phase-1 files, judged by Filecoin's verifier"},
	{"production", "synthesis,window,setup,main,winning,gateway,api,shared24,shared10,prepared,prepared22,prepared9,mixed22,non-interactive,peer", true, runProductionPorep, "Filecoin's own PoRep, from vanilla proofs"},
	{"production-snap", "main,shared10,prepared,peer", true, runProductionSnap, "likewise"},
	{"production-window", "main,public,shared10,prepared,peer", true, runProductionWindow, "likewise"},
	{"production-winning", "main,shared10,peer", true, runProductionWinning, "likewise"},
	{"memory", "all,cached,card,neighbour,one,six,cold,prepared,mixed22", true, runMemoryPorep, "Filecoin's own PoRep in 24 GiB of RAM"},
	{"memory-snap", "all,one", true, runMemorySnap, "likewise"},
	{"memory-window", "all,between", true, runMemoryWindow, "likewise"},
	{"width", "small", true, runWidthSmall, "each type at 2 KiB and 512 MiB, through each interface"},
	{"width-porep", "main,idle,four,64GiB", true, runWidth, "PoRep at 32 GiB, through each interface"},
	{"width-snap", "main,idle,four,512MiB,64GiB", true, runWidth, "likewise"},
	{"width-window", "main,ten,idle,four,64GiB", true, runWidth, "likewise"},
	{"width-winning", "main,idle,four,64GiB", true, runWidth, "likewise"},
	{"prepare", "main,winning,secrets", false, runPrepare, "`sealant params prepare` on PoRep's parameters, and a proof with them"},
	{"tests", "cuda,agent,mixed22,mixed10,affine10", false, runTests, "the GPU tests and the agent's"},
	{"table", "main", false, nil, "only prints earlier results"},
}

const stepsAndOptions = `
  main       The timed runs, and the agent's memory
  peer       The published supraseal-c2 on the same files, under bellperson for Filecoin's circuits
  busy       The GPU's busy share under two clients
  winning    WinningPoSts at random moments while the row is proved (also within cap10)
  distinct   Ten different packed witnesses through ` + "`sealant prove`" + `
  capN       The same as main under a GPU memory cap of N GiB
  disk       The parameters' load from disk, beside the disk's own read time
  synthesis  A PoRep partition's synthesis alone; window does so for a WindowPoSt
  setup      Only makes the test parameters, for --keep
  gateway    Through sealant-gateway, as Curio calls it; and WinningPoSts behind ten seals
  api        Through filecoin-proofs-api's seal_commit_phase2
  sharedN    As main with N GiB of the card left free, while other programs take their part
  prepared   As main, with prepared parameters; preparedN under a GPU memory cap of N GiB
  secrets    Compares the prepared file with the one that the set-up's secrets give
  mixed22    As prepared22, with the additions and the field code that RTX cards use
  non-interactive  A PoRep of 126 partitions, which repeat one, with prepared parameters

In the memory rows, the card is capped at 22 GiB:
  all        With all parameters in RAM
  cached     With no settings, and the files in the page cache
  card       The same, with no cap on the card
  neighbour  With a preloaded file, while another program takes 2 GiB/s up to all but 28 GiB
  one        With host_memory = 24GiB and the files on the disk, while that program leaves 28 GiB
  six        Likewise six sectors at once, and WinningPoSts meanwhile
  between    Likewise a WindowPoSt between two C2s, whose file is on a RAM disk
  cold       With no settings, the first proof after a start, from the disk

In the width rows:
  small      All but SnapDeals at 512 MiB, whose parameters have 22 GiB
  ten        A WindowPoSt of ten sectors
  idle       The first proof after a minute without jobs, through the first of the interfaces
  four       With SEALANT_NO_AVX512, and all programs on four cores
  SIZE       With sectors of that size, which have parameters of their own

In the tests row:
  cuda       test_cuda, with the field code and the additions that the card gets
  mixed22    The same with mixed additions and no FP64, in 22 GiB of the card
  mixed10    With mixed additions and FP64, in 10 GiB
  affine10   With affine additions and no FP64, in 10 GiB

Options:
  --skip STEP,...    Leave these steps out of every row
  --no-peer          The same as --skip peer
  --log-domain N     Scale synthetic circuits down to 2^N, and Filecoin's to sectors of 2 KiB
  --backend NAME     cuda (default) or cpu
  --runs N           Timed runs of main; the table has their median (default 3)
  --through NAME,... The width rows' interfaces (default command,gateway,api,c,drop-in)
  --winning-runs N   WinningPoSts in each measurement (default 100)
  --limit SECONDS    End within this time, leaving out what does not fit
  --results DIR      Where results.tsv grows and log.txt goes (default ./bench-results)
  --merge FILE       Start from the results.tsv of another run (may be repeated)
  --work DIR         For the generated files: up to 58 GiB (default /var/tmp)
  --keep DIR         Leave the production rows' parameters there, and use those it has
  --cache DIR        Likewise for prepared parameters, which otherwise go to a RAM disk
  --agent-flags '…'  More flags for sealantd
  --list             Print the chosen steps as ROW:STEP, and run nothing
`

func usage() string {
	text := "Usage: bench [OPTIONS] [ROW[:STEP,...]]...\n\n" +
		"Rows and their steps. With no row, all but prepare, tests and table run.\n"
	for _, each := range rows {
		text += fmt.Sprintf("  %-19s %s\n  %-19s   %s\n", each.name, strings.ReplaceAll(each.steps, ",", ", "), "", each.help)
	}
	return text + stepsAndOptions
}

type choice struct {
	row   row
	steps []string
}

type options struct {
	logDomain, runs, winningRuns, limitSeconds int
	backend, results, workParent, keep, cache  string
	skip, merge, agentFlags                    []string
	through                                    []entrance
	help, list                                 bool
	chosen                                     []choice
}

func (o *options) set(flag, value string) error {
	numbers := map[string]*int{"--log-domain": &o.logDomain, "--runs": &o.runs, "--winning-runs": &o.winningRuns, "--limit": &o.limitSeconds}
	texts := map[string]*string{"--backend": &o.backend, "--results": &o.results, "--work": &o.workParent, "--keep": &o.keep, "--cache": &o.cache}
	switch {
	case numbers[flag] != nil:
		number, err := strconv.Atoi(value)
		if err != nil || number < 1 {
			return fmt.Errorf("%q is not a number from 1 up", value)
		}
		*numbers[flag] = number
	case texts[flag] != nil:
		*texts[flag] = value
	case flag == "--skip":
		o.skip = append(o.skip, strings.Split(value, ",")...)
	case flag == "--through":
		var err error
		o.through, err = parseEntrances(value)
		return err
	case flag == "--merge":
		o.merge = append(o.merge, value)
	case flag == "--agent-flags":
		o.agentFlags = strings.Fields(value)
	default:
		return fmt.Errorf("there is no option %s", flag)
	}
	return nil
}

func (r row) has(step string) bool { return slices.Contains(strings.Split(r.steps, ","), step) }

func parseChoice(word string) (choice, error) {
	name, steps, someSteps := strings.Cut(word, ":")
	index := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
	if index < 0 {
		return choice{}, fmt.Errorf("there is no row %q", name)
	}
	if !someSteps {
		steps = rows[index].steps
	}
	for step := range strings.SplitSeq(steps, ",") {
		if !rows[index].has(step) {
			return choice{}, fmt.Errorf("the row %s has no step %q", name, step)
		}
	}
	return choice{rows[index], strings.Split(steps, ",")}, nil
}

// parseOptions takes options and rows in any order, which the flag package does not.
func parseOptions(words []string, hasCPURow bool) (options, error) {
	o := options{runs: 3, winningRuns: 100, limitSeconds: 86400, backend: "cuda", results: "bench-results", workParent: "/var/tmp", through: entrances}
	for ; len(words) > 0; words = words[1:] {
		var err error
		switch word := words[0]; {
		case word == "-h" || word == "--help":
			o.help = true
		case word == "--list":
			o.list = true
		case word == "--no-peer":
			o.skip = append(o.skip, "peer")
		case !strings.HasPrefix(word, "--"):
			var one choice
			one, err = parseChoice(word)
			o.chosen = append(o.chosen, one)
		case len(words) == 1:
			err = fmt.Errorf("%s needs a value", word)
		default:
			words = words[1:]
			err = o.set(word, words[0])
		}
		if err != nil {
			return o, err
		}
	}
	if len(o.chosen) == 0 {
		for _, each := range rows {
			if each.byDefault || (each.name == "cpu" && (hasCPURow || o.list)) {
				o.chosen = append(o.chosen, choice{each, strings.Split(each.steps, ",")})
			}
		}
	}
	for _, step := range o.skip {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.has(step) }) {
			return o, fmt.Errorf("there is no step %q", step)
		}
		for i := range o.chosen {
			o.chosen[i].steps = slices.DeleteFunc(o.chosen[i].steps, func(s string) bool { return s == step })
		}
	}
	return o, nil
}

func run() (allPassed bool, err error) {
	here, err := ownFolder()
	if err != nil {
		return false, err
	}
	o, err := parseOptions(os.Args[1:], exists(here+"/bin/bellperson-cpu"))
	switch {
	case err != nil:
		return false, errors.Join(err, errors.New("see --help"))
	case o.help:
		fmt.Print(usage())
		return true, nil
	case o.list:
		for _, each := range o.chosen {
			for _, step := range each.steps {
				fmt.Printf("%s:%s\n", each.row.name, step)
			}
		}
		return true, nil
	}
	b, err := newBench(o, here)
	if err != nil {
		return false, err
	}
	for _, each := range o.chosen {
		b.runRow(each)
	}
	return len(b.failed) == 0, b.finish()
}

func main() {
	allPassed, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if !allPassed {
		os.Exit(1)
	}
}
