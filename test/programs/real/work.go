// Computes in goroutines and in C, collects garbage, recovers from a nil dereference and runs a
// child. cgo makes it dynamically linked.
package main

/*
__attribute__((noinline)) static unsigned hot_c(unsigned rounds) {
	volatile unsigned state = 1;
	for (unsigned i = 0; i < rounds; i++)
		state = state * 31 + i;
	return state;
}
*/
import "C"

import (
	"fmt"
	"os/exec"
	"runtime"
)

//go:noinline
func hotGo(rounds int) (state uint64) {
	for i := 0; i < rounds; i++ {
		state = state*31 + uint64(i)
	}
	return
}

func dereference(pointer *uint64) (value uint64) {
	defer func() { recover() }()
	return *pointer
}

func work(results chan uint64) {
	var total uint64
	for i := 0; i < 50; i++ {
		total += hotGo(2000000) + uint64(C.hot_c(1000000)) + dereference(nil)
		runtime.GC()
	}
	results <- total
}

func main() {
	results := make(chan uint64)
	for i := 0; i < 4; i++ {
		go work(results)
	}
	fmt.Println(<-results, <-results, <-results, <-results)
	output, err := exec.Command("echo", "child").Output()
	fmt.Println(string(output), err)
}
