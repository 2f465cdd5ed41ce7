package ignition

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// skeleton is a valid Ignition config, cut where data URLs go.
type skeleton struct {
	// pieces has one more item than slots, which go between them.
	pieces   [][]byte
	slots    []int
	size     int
	findings report.Report
}

func (s *skeleton) Size() int { return s.size }

// slotMarker and a number stand for a slot's URL while Butane and Ignition work.
const slotMarker = "data:,userdata-server-slot-"

func slotURL(slot int) string { return slotMarker + strconv.Itoa(slot) }

func skeletonFor(job *family.Job, l *layout, customs []*customData) *skeleton {
	key, err := json.Marshal(l)
	if err != nil {
		s := &skeleton{}
		s.findings.Errorf(report.Field("ignition.units"), node.CodeInvalid, "must be UTF-8 text")
		return s
	}
	for _, custom := range customs {
		key = append(key, custom.id[:]...)
	}
	return memo.Get(job.Cache, "skeleton", key, func() *skeleton {
		s := &skeleton{}
		if config := compose(job.Cache, &s.findings, l, customs); config != nil {
			s.cut(config, l.Slots)
		}
		return s
	})
}

func (s *skeleton) cut(config []byte, slotCount int) {
	s.size = len(config)
	s.pieces = bytes.Split(config, []byte(`"source":"`+slotMarker))
	for i, piece := range s.pieces[1:] {
		end := bytes.IndexByte(piece, '"')
		slot, err := strconv.Atoi(string(piece[:end]))
		if err != nil || slot < 0 || slot >= slotCount || slices.Contains(s.slots, slot) {
			s.findings.Errorf(report.Field("customUserData"), node.CodeInvalid, "a source that starts with %s is reserved; change it", slotMarker)
			return
		}
		s.slots, s.pieces[i+1] = append(s.slots, slot), piece[end:]
	}
}

// fill returns the config on either side of the slot that is left as a gap.
func (s *skeleton) fill(contents []string, gapSlot int, dryRun bool) (head, tail []byte, hasGap bool) {
	size := s.size
	for _, content := range contents {
		size += len(content) * 4 / 3
	}
	out, gap := append(make([]byte, 0, size), s.pieces[0]...), 0
	for i, slot := range s.slots {
		if out = append(out, `"source":"`...); slot == gapSlot {
			gap = len(out)
		} else {
			out = quote.AppendDataURL(out, contents[slot], dryRun && strings.Contains(contents[slot], family.PlaceholderPrefix))
		}
		out = append(out, s.pieces[i+1]...)
	}
	if out = append(out, '\n'); gap == 0 {
		return out, nil, false
	}
	return out[:gap], out[gap:], true
}
