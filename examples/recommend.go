// recommend MODEL USER: loads a saved model and prints the user's five best items.
//
//	go build recommend.go    # With CGO_CFLAGS and CGO_LDFLAGS, if lorank is not installed.
//
// cgo refuses a struct that holds Go pointers, and lorank's structs point to their arrays. So all
// that lorank sees is in C's memory. Macros do not cross cgo either, so the library is asked how
// much scratch it needs.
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

const listLength = 5

// allocate returns zeroed memory that Go never moves. This program ends without freeing it.
func allocate[T any](count int) []T {
	var element T
	return unsafe.Slice((*T)(C.calloc(C.size_t(count), C.size_t(unsafe.Sizeof(element)))), count)
}

func recommend(path, userID string) error {
	var problem C.lorank_error
	reason := func() error { return errors.New(C.GoString(&problem.reason[0])) }

	image, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	model := C.lorank_model{size: C.sizeof_lorank_model}
	id := C.lorank_text{bytes: C.CString(userID), size: C.uint32_t(len(userID))}
	user := &allocate[C.uint32_t](1)[0]
	if C.lorank_model_open(&model, C.CBytes(image), C.uint64_t(len(image)), C.LORANK_ISA_BEST, &problem) != C.LORANK_OK ||
		C.lorank_model_find(&model, C.LORANK_USERS, id, user, &problem) != C.LORANK_OK {
		return reason()
	}

	items, scores := allocate[C.uint32_t](listLength), allocate[C.float](listLength)
	count := &allocate[C.uint32_t](1)[0]
	query := C.lorank_query{size: C.sizeof_lorank_query, count: 1, users: user}
	list := C.lorank_list{capacity: listLength, rows: &items[0], scores: &scores[0], counts: count}
	var workspace C.lorank_workspace
	status := C.lorank_model_top(&model, &query, &list, &workspace, &problem)
	if status == C.LORANK_SHORT_BUFFER {
		workspace.scratch, workspace.scratch_size = C.malloc(C.size_t(problem.needed)), problem.needed
		status = C.lorank_model_top(&model, &query, &list, &workspace, &problem)
	}
	if status != C.LORANK_OK {
		return reason()
	}

	for place, item := range items[:*count] {
		if C.lorank_model_name(&model, C.LORANK_ITEMS, item, &id, nil, &problem) != C.LORANK_OK {
			return reason()
		}
		fmt.Printf("%s\t%f\n", C.GoStringN(id.bytes, C.int(id.size)), scores[place])
	}
	return nil
}

func main() {
	err := errors.New("usage: recommend MODEL USER")
	if len(os.Args) == 3 {
		err = recommend(os.Args[1], os.Args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
