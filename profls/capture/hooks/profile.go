//go:build go1.23

// Overlaid on a package of the user's, under that package's name. It profiles the process until it ends.
//
// Every name here starts with "profls", so that none clashes with the package's own.
// The line at the top lets this file use a newer Go than the user's go.mod asks for.
package main

import (
	proflsFmt "fmt"
	proflsRand "math/rand/v2"
	proflsOs "os"
	proflsSignal "os/signal"
	proflsRuntime "runtime"
	proflsPprof "runtime/pprof"
	proflsSync "sync"
	proflsSyscall "syscall"
	proflsTime "time"
	proflsUnsafe "unsafe"
)

const (
	proflsBetweenSamples = 7 * proflsTime.Millisecond
	proflsLongestJitter  = 6 * proflsTime.Millisecond
	proflsBetweenLooks   = 50 * proflsTime.Millisecond
	// With many goroutines a sample is slow. The pause after it is at least this many times as long.
	proflsPauseFactor = 10
	// Go records every block that is this long, and a fair sample of the shorter ones.
	proflsBlockNanoseconds = 10_000
	proflsSignalStatusBase = 128
)

// Go has no public way to do the next four things. The types mirror those of its own source.

type proflsExitHook struct {
	run          func()
	runOnFailure bool
}

//go:linkname proflsAddExitHook internal/runtime/exithook.Add
func proflsAddExitHook(hook proflsExitHook)

type proflsGoroutine struct {
	stack []uintptr
}

// Unlike runtime.GoroutineProfile, this keeps more than 32 frames.
//
//go:linkname proflsGoroutineProfile runtime.pprof_goroutineProfileWithLabels
func proflsGoroutineProfile(goroutines []proflsGoroutine, labels []proflsUnsafe.Pointer) (count int, fit bool)

// Sleeps on the system's timer, until the note is signalled or the time is up.
//
//go:linkname proflsSleepOnNote runtime.notetsleepg
func proflsSleepOnNote(note *uintptr, nanoseconds int64) bool

//go:linkname proflsSignalHandlers os/signal.handlers
var proflsSignalHandlers struct {
	proflsSync.Mutex
	_        proflsUnsafe.Pointer
	channels [proflsSyscall.SIGTERM + 1]int64
}

// The first variable of the first file is set before the package's other variables.
var proflsSave = proflsStart()

// Returns the function that writes the profiles.
func proflsStart() func() {
	// Go's profiles give a function one file. An allocation here would give this file to the package's initialiser.
	rate := proflsRuntime.MemProfileRate
	proflsRuntime.MemProfileRate = 0
	defer func() { proflsRuntime.MemProfileRate = rate }()

	name := proflsOs.Getenv("PROFLS_GO_FILES")
	if name == "" {
		return func() {}
	}
	proflsOs.Unsetenv("PROFLS_GO_FILES") // The program may start this binary again.
	var finish func()
	switch proflsOs.Getenv("PROFLS_GO_MODE") {
	case "cpu":
		finish = proflsStartCpu(name)
	case "wall":
		finish = proflsStartWall(name)
	case "memory":
		finish = func() {
			proflsRuntime.GC() // The heap profile is as of the last collection.
			proflsWrite("allocs", name+".memory")
		}
	}
	save := proflsSync.OnceFunc(func() {
		finish()
		proflsOs.WriteFile(name+".saved", nil, 0o666)
	})
	proflsAddExitHook(proflsExitHook{run: save, runOnFailure: true})
	proflsExitOn(proflsSyscall.SIGINT)
	proflsExitOn(proflsSyscall.SIGTERM)
	return save
}

// The recorder defers this in the program's main function, because a panic runs no exit hook.
func proflsSaveOnPanic() {
	if caller, _, _, _ := proflsRuntime.Caller(1); proflsRuntime.FuncForPC(caller).Name() == "runtime.gopanic" {
		proflsSave()
	}
}

// Turns a signal that would kill the process into an exit, which saves the profiles.
// It leaves the signal to a program that has a handler for it.
func proflsExitOn(signal proflsSyscall.Signal) {
	if proflsSignal.Ignored(signal) {
		return
	}
	received := make(chan proflsOs.Signal, 1)
	proflsSignal.Notify(received, signal)
	hadHandler := false
	isFirstSignal := true
	proflsRepeat(func() proflsTime.Duration {
		proflsSignalHandlers.Lock()
		hasHandler := proflsSignalHandlers.channels[signal] > 1
		proflsSignalHandlers.Unlock()
		select {
		case <-received:
			// Many programs remove their handler as soon as it has fired, and then take their time to shut down.
			if !hasHandler && !(hadHandler && isFirstSignal) {
				proflsOs.Exit(proflsSignalStatusBase + int(signal))
			}
			isFirstSignal = false
		default:
		}
		hadHandler = hasHandler
		return proflsBetweenLooks
	})
}

// Calls step again and again, after the pause that it returns.
// This uses timers, because tests that look for leaks would report a waiting goroutine.
func proflsRepeat(step func() proflsTime.Duration) {
	proflsTime.AfterFunc(step(), func() { proflsRepeat(step) })
}

func proflsStartCpu(name string) func() {
	file, err := proflsOs.Create(name + ".cpu")
	if err != nil || proflsPprof.StartCPUProfile(file) != nil {
		return func() {}
	}
	return func() {
		// Go writes the file when the profiler stops.
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			proflsOs.WriteFile(name+".stopped", nil, 0o666)
		}
		proflsPprof.StopCPUProfile()
	}
}

func proflsStartWall(name string) func() {
	proflsRuntime.SetBlockProfileRate(proflsBlockNanoseconds)
	proflsRuntime.SetMutexProfileFraction(1)
	// A sample needs a free processor. With only one, nearly every sample would come just as the program began to wait.
	if proflsRuntime.GOMAXPROCS(0) == 1 {
		proflsRuntime.GOMAXPROCS(2)
	}
	file, err := proflsOs.Create(name + ".wall")
	if err != nil {
		return func() {}
	}
	sampler := &proflsSampler{file: file, stackNumbers: map[string]int{}, previous: proflsTime.Now()}
	file.Write(proflsFmt.Appendf(nil, "start\t%d\n", sampler.previous.UnixNano()))
	proflsTime.AfterFunc(proflsBetweenSamples, func() { proflsRepeat(sampler.proflsSample) })
	return func() {
		sampler.Lock() // For good, so that no sample is taken of the saving.
		proflsWrite("block", name+".block")
		proflsWrite("mutex", name+".mutex")
	}
}

// Writes each sample as it is taken, so that a crash loses none. recorders/go/wall.py describes the lines.
type proflsSampler struct {
	proflsSync.Mutex
	file         *proflsOs.File
	goroutines   []proflsGoroutine
	stackNumbers map[string]int
	previous     proflsTime.Time
}

func (sampler *proflsSampler) proflsSample() proflsTime.Duration {
	// Go's timers tend to fire just as a goroutine starts or ends a wait, so the sample is taken a random time later.
	proflsSleepOnNote(new(uintptr), int64(proflsRand.N(proflsLongestJitter)))
	sampler.Lock()
	defer sampler.Unlock()
	now := proflsTime.Now()
	count, fit := proflsGoroutineProfile(sampler.goroutines, nil)
	for !fit {
		sampler.goroutines = make([]proflsGoroutine, 2*count)
		count, fit = proflsGoroutineProfile(sampler.goroutines, nil)
	}

	var text []byte
	counts := map[int]int{}
	for _, goroutine := range sampler.goroutines[:count] {
		key := proflsBytesOf(goroutine.stack)
		if _, isKnown := sampler.stackNumbers[string(key)]; !isKnown {
			sampler.stackNumbers[string(key)] = len(sampler.stackNumbers)
			text = proflsAppendStack(text, goroutine.stack)
		}
		counts[sampler.stackNumbers[string(key)]]++
	}
	length := now.Sub(sampler.previous)
	text = proflsFmt.Appendf(text, "sample\t%d\t%d\t%d", length, proflsRuntime.GOMAXPROCS(0), proflsRuntime.NumCPU())
	for number, goroutines := range counts {
		text = proflsFmt.Appendf(text, "\t%d\t%d", number, goroutines)
	}
	sampler.file.Write(append(text, '\n'))

	pause := proflsPauseFactor * proflsTime.Since(now)
	if pause < proflsBetweenSamples {
		pause = proflsBetweenSamples
	}
	sampler.previous = now
	return pause
}

func proflsBytesOf(stack []uintptr) []byte {
	start := proflsUnsafe.Pointer(proflsUnsafe.SliceData(stack))
	return proflsUnsafe.Slice((*byte)(start), len(stack)*int(proflsUnsafe.Sizeof(uintptr(0))))
}

func proflsAppendStack(text []byte, stack []uintptr) []byte {
	text = append(text, "stack"...)
	frames := proflsRuntime.CallersFrames(stack)
	for hasMore := len(stack) > 0; hasMore; {
		var frame proflsRuntime.Frame
		frame, hasMore = frames.Next()
		text = proflsFmt.Appendf(text, "\t%s\t%s\t%d", frame.Function, frame.File, frame.Line)
	}
	return append(text, '\n')
}

func proflsWrite(profile string, path string) {
	if file, err := proflsOs.Create(path); err == nil {
		proflsPprof.Lookup(profile).WriteTo(file, 0)
		file.Close()
	}
}
