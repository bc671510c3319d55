// One run of the benchmark: its folders, its progress and its results.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Kept back from --limit for cleaning up and printing the table.
const closingTime = 15 * time.Second

type bench struct {
	options
	here, work string
	started    time.Time
	// Ends at the limit, or at a signal.
	context context.Context
	stop    func()

	mutex       sync.Mutex
	log, values *os.File
	failed      []string

	// Of the row in hand.
	choice
	folder        string
	agent, client *process
	borrowed      []func()
	launcher      []string // Stands before each command of call() and start().
	describe      sync.Once
}

func ownFolder() (string, error) {
	path, err := os.Executable()
	return filepath.Dir(path), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func prependPath(variable, folder string) error {
	if old := os.Getenv(variable); old != "" {
		folder += ":" + old
	}
	return os.Setenv(variable, folder)
}

func newBench(o options, here string) (*bench, error) {
	b := &bench{options: o, here: here, started: time.Now()}
	path := filepath.Join(o.results, "results.tsv")
	var earlier []byte
	for _, file := range append(o.merge, path) {
		text, err := os.ReadFile(file)
		if err != nil && (file != path || !errors.Is(err, os.ErrNotExist)) {
			return nil, err
		}
		earlier = append(earlier, text...)
	}
	if err := errors.Join(os.MkdirAll(o.results, 0o777), os.WriteFile(path, earlier, 0o666)); err != nil {
		return nil, err
	}
	var valuesErr, logErr, workErr error
	b.values, valuesErr = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	b.log, logErr = os.OpenFile(filepath.Join(o.results, "log.txt"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	b.work, workErr = os.MkdirTemp(o.workParent, "sealant-bench.")

	signalled, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	limited, stopTimer := context.WithTimeout(signalled, time.Duration(o.limitSeconds)*time.Second-closingTime)
	b.context, b.stop = limited, func() { stopTimer(); stopSignals() }
	return b, errors.Join(valuesErr, logErr, workErr,
		prependPath("PATH", here+"/bin"), prependPath("LD_LIBRARY_PATH", here+"/lib"),
		os.Setenv("SEALANT_RUNTIME_DIR", b.work+"/run"), os.Setenv("SEALANT_RECONNECT_TIMEOUT", "0"),
		os.Setenv("SEALANT_TIMINGS", "1"))
}

func (b *bench) isFullSize() bool { return b.logDomain == 0 || b.logDomain >= 27 }

func (b *bench) progress(format string, arguments ...any) {
	line := fmt.Sprintf(format, arguments...)
	fmt.Fprintf(io.MultiWriter(os.Stdout, b.log), "[%4.0f s] %s\n", time.Since(b.started).Seconds(), line)
}

// record adds a result. A later line replaces an earlier one of the same scale and key.
func (b *bench) record(key string, value any) {
	if number, isNumber := value.(float64); isNumber {
		value = strconv.FormatFloat(number, 'g', 5, 64)
	}
	scale := "full"
	if b.logDomain != 0 {
		scale = strconv.Itoa(b.logDomain)
	}
	fmt.Fprintf(b.values, "%s\t%s\t%v\n", scale, key, value)
	b.progress("    %s = %.100v", key, fmt.Sprint(value))
}

// wants says whether the row in hand is to run any of these steps.
func (b *bench) wants(steps ...string) bool {
	return slices.ContainsFunc(steps, func(step string) bool { return slices.Contains(b.steps, step) })
}

// report notes a failure, if there is one.
func (b *bench) report(name string, err error) {
	if err == nil {
		return
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.failed = append(b.failed, b.row.name+" "+name)
	b.progress("FAILED %s %s: %v", b.row.name, name, err)
}

// step runs `work` if the step is wanted.
func (b *bench) step(name string, work func() error) {
	if b.wants(name) {
		b.report(name, work())
	}
}

func (b *bench) runRow(chosen choice) {
	if chosen.row.run == nil || len(chosen.steps) == 0 {
		return
	}
	b.choice, b.folder = chosen, filepath.Join(b.work, chosen.row.name)
	b.describe.Do(b.describeMachine)
	err := os.MkdirAll(b.folder, 0o777)
	if err == nil {
		err = chosen.row.run(b)
	}
	b.report("preparation", err)
	b.endProcesses()
	b.giveBack()
	b.report("clean-up", os.RemoveAll(b.folder))
}

func (b *bench) finish() error {
	b.stop()
	results, err := os.ReadFile(b.values.Name())
	table := tables(string(results))
	fmt.Print("\n", table)
	for _, name := range b.failed {
		fmt.Println("Failed or left out:", name)
	}
	return errors.Join(err, os.RemoveAll(b.work), os.WriteFile(filepath.Join(b.results, "table.md"), []byte(table), 0o666))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func gib[T int | int64 | uint64](bytes T) float64 { return float64(bytes) / (1 << 30) }
