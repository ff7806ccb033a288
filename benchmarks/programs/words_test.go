// Half of the time goes to `edited`, and a quarter to each of the others.
package words

import "testing"

const ROUNDS = 1
const SIZE = 200_000

var sink int

func edited() (digest int) {
	for number := 0; number < 2*SIZE*ROUNDS; number++ {
		digest = (digest*31 + number) % 65521
	}
	return digest
}

func first() (digest int) {
	for number := 0; number < SIZE; number++ {
		digest = (digest*33 + number) % 65521
	}
	return digest
}

func second() (digest int) {
	for number := 0; number < SIZE; number++ {
		digest = (digest*37 + number) % 65521
	}
	return digest
}

func BenchmarkWords(b *testing.B) {
	for n := 0; n < b.N; n++ {
		sink += first() + edited() + second()
	}
}
