// The table of the width rows: a line for each proof, and a column for each interface.

package main

import (
	"fmt"
	"strings"
)

const widthLegend = `Each cell has the caller's time, and in brackets how much of it lay outside the agent's job. The command's time includes
starting it and reading its file. The drop-in takes witnesses, so its time leaves out bellperson's synthesis, its packing
counts as part of the job, and it repeats the first partition. Filecoin's verifier has accepted each cell's proof, unless
the cell says otherwise.
`

func (t *table) widthCell(key string) string {
	if t.values[key+".s"] == "" {
		return ""
	}
	verdict := map[string]string{"invalid": " INVALID", "unjudged": " NOT JUDGED"}[t.values[key+".proofs"]]
	return fmt.Sprintf("%s (%s)%s", show(t.number(key+".s"), "s"), show(t.number(key+".outside_s"), "s"), verdict)
}

// width is empty if none of those rows has run.
func (t *table) width() string {
	var lines string
	for _, kind := range [][2]string{{"porep", "PoRep"}, {"snap", "SnapDeals"}, {"window", "WindowPoSt"}, {"winning", "WinningPoSt"}} {
		for _, size := range []string{"2KiB", "512MiB", "32GiB", "64GiB"} {
			for _, condition := range [][2]string{{"", ""}, {".ten", ", ten sectors"}, {".idle", ", after an idle minute"}, {".four", ", four cores, no AVX-512"}} {
				var cells []string
				for _, through := range entrances {
					cells = append(cells, t.widthCell(widthKey(kind[0], size)+condition[0]+"."+through.name))
				}
				if strings.Join(cells, "") != "" {
					lines += fmt.Sprintf("| %s, %s%s | %s |\n", kind[1], size, condition[1], strings.Join(cells, " | "))
				}
			}
		}
	}
	head := "| Proof |"
	for _, through := range entrances {
		head += " " + through.title + " |"
	}
	return remark(head+"\n|---|"+strings.Repeat("--:|", len(entrances))+"\n%s\n"+widthLegend+"\n", lines)
}
