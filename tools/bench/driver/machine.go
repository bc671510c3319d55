// What the rows borrow from the machine, and give back: huge pages, a RAM disk, the page cache.

package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const hugePagesFile = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"

// procValue is what follows "name :" in a file under /proc.
func procValue(file, name string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)$`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func kibValue(file, name string) int64 {
	kib, _ := strconv.ParseInt(strings.TrimSuffix(procValue(file, name), " kB"), 10, 64)
	return kib << 10
}

func memoryBytes(name string) int64 { return kibValue("meminfo", name) }

func (b *bench) firstLine(fallback string, parts ...any) string {
	text, _, err := b.output(20, line(parts...))
	if err != nil {
		return fallback
	}
	first, _, _ := strings.Cut(string(text), "\n")
	return first
}

func (b *bench) describeMachine() {
	ifma := "without"
	if strings.Contains(procValue("cpuinfo", "flags"), "avx512ifma") {
		ifma = "with"
	}
	b.record("machine", fmt.Sprintf("%s; %d cores of %s, %s AVX-512 IFMA; %.0f GiB; Linux %s; %s back end",
		b.firstLine("no GPU", "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"),
		runtime.NumCPU(), procValue("cpuinfo", "model name"), ifma, gib(memoryBytes("MemTotal")),
		b.firstLine("", "uname", "-r"), b.backend))
	b.record("version", b.firstLine("", "sealant", "--version"))
}

// changeHugePages returns by how many pages the pool really changed. It has other owners.
func changeHugePages(pages int) int {
	lock, err := os.Open("/proc/sys/vm/nr_hugepages")
	if err != nil {
		return 0
	}
	defer lock.Close()
	count := func() int {
		text, _ := os.ReadFile(hugePagesFile)
		number, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		return number
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		return 0
	}
	before := count()
	_ = os.WriteFile(hugePagesFile, []byte(strconv.Itoa(before+pages)), 0) // The count tells.
	return count() - before
}

// reserveHugePages does so where this user may. Without them the agent takes small pages.
func (b *bench) reserveHugePages(mib int) {
	added := changeHugePages(mib / 2)
	b.progress("%s: reserved %d of %d huge pages", b.row.name, added, mib/2)
	release := sync.OnceFunc(func() { changeHugePages(-added) })
	b.borrowed = append(b.borrowed, release)
	if added != mib/2 {
		release()
	}
}

// giveBack returns what the row has borrowed.
func (b *bench) giveBack() {
	for _, release := range slices.Backward(b.borrowed) {
		release()
	}
	b.borrowed = nil
}

// releaseHugePages leaves the memory to the peer. A row reserves them before all else.
func (b *bench) releaseHugePages() {
	b.endProcesses()
	if len(b.borrowed) > 0 {
		b.borrowed[0]()
	}
}

func freeGiB(folder string) float64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil {
		return 0
	}
	return gib(disk.Bavail * uint64(disk.Bsize))
}

// makeRAMFolder is for what a disk cannot hold beside parameters of full size.
func (b *bench) makeRAMFolder(sizeGiB int) (string, error) {
	if !b.isFullSize() {
		return os.MkdirTemp(b.folder, "small")
	}
	if freeGiB("/dev/shm") > float64(sizeGiB) {
		if folder, err := os.MkdirTemp("/dev/shm", "sealant-bench."); err == nil {
			b.borrowed = append(b.borrowed, sync.OnceFunc(func() { b.report("clean-up", os.RemoveAll(folder)) }))
			return folder, nil
		}
	}
	folder, err := os.MkdirTemp(b.folder, "ram")
	if err == nil {
		err = syscall.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprintf("size=%dG", sizeGiB))
	}
	if err != nil {
		return "", fmt.Errorf("no RAM disk has room for %d GiB: %w", sizeGiB, err)
	}
	b.borrowed = append(b.borrowed, sync.OnceFunc(func() { b.report("clean-up", syscall.Unmount(folder, 0)) }))
	return folder, nil
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// readFile reads all of it in eight streams, and returns the seconds.
func (b *bench) readFile(path string, ddFlags ...string) (float64, error) {
	return b.readStart(path, fileSize(path), ddFlags...)
}

func (b *bench) readStart(path string, bytes int64, ddFlags ...string) (float64, error) {
	start, blocks := time.Now(), (bytes-1)/(8<<24)+1
	var streams sync.WaitGroup
	var errs [8]error
	for i := range errs {
		streams.Go(func() {
			_, _, errs[i] = b.output(120, line("dd", "if="+path, "of=/dev/null", "bs=16M", "status=none",
				fmt.Sprint("skip=", int64(i)*blocks), fmt.Sprint("count=", blocks), ddFlags))
		})
	}
	streams.Wait()
	return time.Since(start).Seconds(), errors.Join(errs[:]...)
}

func (b *bench) dropFromCache(path string) error {
	return errors.Join(b.do(300, "sync", path), b.do(60, "dd", "if="+path, "iflag=nocache", "count=0", "status=none"))
}

// recordCached records the share of a file that is in the page cache, where that can be asked.
func (b *bench) recordCached(key, path string) {
	var cached, size float64
	if _, err := fmt.Sscan(b.firstLine("", "fincore", "--bytes", "--noheadings", "--output", "RES,SIZE", path), &cached, &size); err == nil {
		b.record(key+".cached_percent", int(100*cached/size+0.5))
	}
}
