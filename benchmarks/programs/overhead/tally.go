// Makes short strings and counts them, and prints how many seconds that took.
package main

import (
	"fmt"
	"strconv"
	"time"
)

func word(number int) string {
	return "w" + strconv.Itoa(number*7919%50000)
}

func main() {
	start := time.Now()
	counts := map[string]int{}
	for number := 0; number < 10000000; number++ {
		counts[word(number)]++
	}
	fmt.Println(time.Since(start).Seconds())
}
