// Checks a checkpoint and proofs, given as JSON on standard input, with Go's transparency log packages.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type input struct {
	Key, Note string
	Records   []struct {
		Index  int64
		Header []byte
		Path   tlog.RecordProof
	}
	Earlier []struct {
		Size int64
		Root tlog.Hash
		Path tlog.TreeProof
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var in input
	must(0, json.NewDecoder(os.Stdin).Decode(&in))
	opened := must(note.Open([]byte(in.Note), note.VerifierList(must(note.NewVerifier(in.Key)))))
	lines := strings.Split(opened.Text, "\n")
	size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	for _, record := range in.Records {
		must(0, tlog.CheckRecord(record.Path, size, root, record.Index, tlog.RecordHash(record.Header)))
	}
	for _, tree := range in.Earlier {
		must(0, tlog.CheckTree(tree.Path, size, root, tree.Size, tree.Root))
	}
	fmt.Println(lines[0], size, len(in.Records), len(in.Earlier))
}
