// Overlaid on Go's test harness, which writes its CPU profile only when the tests have ended.
package testdeps

import (
	"os"
	"os/signal"
	"runtime/pprof"
	"time"
)

const proflsInterruptedStatus = 130

func init() {
	stopFile := os.Getenv("PROFLS_STOP_FILE")
	if stopFile == "" {
		return
	}
	os.Unsetenv("PROFLS_STOP_FILE") // A test may start this binary again.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)

	// This polls with a timer, because tests that look for leaks would report a waiting goroutine.
	const period = 100 * time.Millisecond
	var timer *time.Timer
	timer = time.AfterFunc(time.Hour, func() {
		if len(interrupts) > 0 {
			// Without the file, a test has sent the signal to itself.
			if _, err := os.Stat(stopFile); err == nil {
				pprof.StopCPUProfile()
				os.Exit(proflsInterruptedStatus)
			}
		}
		timer.Reset(period)
	})
	timer.Reset(period)
}
