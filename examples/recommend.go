// recommend MODEL USER [ITEM...]: loads a saved model, adds the user's latest items, and prints the
// five best that they have not had.
//
//	go build recommend.go    # With CGO_CFLAGS and CGO_LDFLAGS, if lorank is not installed.
//
// The recommender keeps a pointer to its image, so both are in C's memory, which Go never moves.
// This program ends without freeing that.
package main

// #cgo LDFLAGS: -llorank -lm
// #include <lorank.h>
// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"unsafe"
)

const events, idSize, length = 100, 64, 5

func recommend(path, userID string, items []string) error {
	image, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// One user, and rank 0 as it learns nothing. The rest is for a model of any rank.
	size := C.lorank_recommender_size(events, 1, events, idSize, 0) + 32*C.LORANK_MAX_RANK
	shop := (*C.lorank_recommender)(C.malloc(C.size_t(size)))
	reason := func() error { return errors.New(C.GoString(C.lorank_recommender_reason(shop))) }
	if C.lorank_recommender_open(shop, size, events, 1, events, idSize, 0, C.CBytes(image), C.uint64_t(len(image)), nil, 0) != C.LORANK_OK {
		return reason()
	}

	user := C.CString(userID)
	for time, item := range items {
		if C.lorank_recommender_add(shop, user, C.CString(item), C.double(time), 1) != C.LORANK_OK {
			return reason()
		}
	}

	var ids [length][idSize]C.char
	var scores [length]C.float
	if C.lorank_recommender_top(shop, user, 0, length, unsafe.Pointer(&ids), idSize, &scores[0]) != C.LORANK_OK {
		return reason()
	}
	for place := 0; place < length && ids[place][0] != 0; place++ {
		fmt.Printf("%s\t%f\n", C.GoString(&ids[place][0]), scores[place])
	}
	return nil
}

func main() {
	err := errors.New("usage: recommend MODEL USER [ITEM...]")
	if len(os.Args) >= 3 {
		err = recommend(os.Args[1], os.Args[2], os.Args[3:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
