package link

import (
	"encoding/json"
	"errors"
	"fmt"
)

// recordFormat rises only when an older release would misread a Record.
const recordFormat = 1

// Record is what a cluster's Secret holds about its link.
type Record struct {
	Seed Seed `json:"seed"`
	// URLs are those of the gateway and then its fallbacks. There are none while the link is turned off.
	URLs []string `json:"urls,omitempty"`
	// CA is what the gateway is known by, in PEM.
	CA []byte `json:"ca,omitempty"`
}

type storedRecord struct {
	Format int `json:"format"`
	Record
}

// Marshal gives the stored form.
func (r Record) Marshal() ([]byte, error) { return json.Marshal(storedRecord{recordFormat, r}) }

// UnmarshalRecord reads the stored form. Its errors quote no content.
func UnmarshalRecord(data []byte) (Record, error) {
	var s storedRecord
	switch err := json.Unmarshal(data, &s); {
	case err == nil && s.Format > recordFormat:
		return Record{}, fmt.Errorf("has format %d, and this release reads %d", s.Format, recordFormat)
	case err != nil || s.Format != recordFormat || len(s.Seed) != SeedSize:
		return Record{}, errors.New("is not a link record")
	}
	for _, address := range s.URLs {
		if _, err := ParseURL(address); err != nil {
			return Record{}, fmt.Errorf("has a URL that is not a gateway's: it %w", err)
		}
	}
	return s.Record, nil
}
