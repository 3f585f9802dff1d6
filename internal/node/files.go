package node

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// hostFile is the file that a path leads to.
type hostFile struct {
	target string
	exists bool
	// attributes are those of a private file if the file does not exist.
	attributes durable.Attributes
}

func inspect(path string) (hostFile, error) {
	target, err := followLinks(path)
	if err != nil {
		return hostFile{}, fmt.Errorf("%s cannot be reached: %w", path, err)
	}
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return hostFile{target: target, attributes: durable.Own(0o600)}, nil
	case err != nil:
		return hostFile{}, err
	case !info.Mode().IsRegular():
		return hostFile{}, fmt.Errorf("%s is not a regular file; move it away on the host", path)
	}
	return hostFile{target: target, exists: true, attributes: durable.AttributesOf(info)}, nil
}

// followLinks is filepath.EvalSymlinks for a path whose end need not exist.
func followLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	parent, err := followLinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	target = filepath.Join(parent, filepath.Base(path))
	if link, _ := os.Readlink(target); filepath.IsAbs(link) {
		return followLinks(link)
	} else if link != "" && filepath.Join(parent, link) != target {
		return followLinks(filepath.Join(parent, link))
	}
	return target, nil
}

func (f hostFile) read() ([]byte, error) {
	if !f.exists {
		return nil, nil
	}
	return os.ReadFile(f.target)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (n Node) surveyFiles(plan stagedPlan, w *work) error {
	h, err := load[history](n, historyFile)
	if err != nil {
		return err
	}
	present, written := make([]hostFile, len(plan.Files)), map[string]bool{}
	for i, file := range plan.Files {
		path := string(file.Path.Literal)
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the path of %s is not absolute; correct it in the spec", file.Field)
		}
		if present[i], err = inspect(n.onHost(path)); err != nil {
			return fmt.Errorf("%s: %w", file.Field, err)
		}
		written[present[i].target] = written[present[i].target] || file.To != nil
	}
	for i, file := range plan.Files {
		// A path that is only spelt differently now comes as a removal and a new file.
		if file.To == nil && written[present[i].target] {
			continue
		}
		c, differs, err := compareFile(file, present[i], plan.Earlier[i], h.Written[filepath.Clean(string(file.Path.Literal))])
		if err != nil {
			return err
		}
		if differs {
			w.changes, w.restart = append(w.changes, c), w.restart || file.Restart
		}
		if file.AppendTo != nil {
			if err := n.surveyAppended(file, present[i], present, w); err != nil {
				return fmt.Errorf("%s: %w", file.Field, err)
			}
		}
	}
	return nil
}

func compareFile(file nodeplan.File, present hostFile, earlier []string, lastWritten string) (c change, differs bool, err error) {
	c = change{field: file.Field, target: present.target, remove: file.To == nil}
	if file.To != nil {
		c.content = file.To.Literal
		if c.attributes, err = attributesFor(*file.To); err != nil {
			return c, false, fmt.Errorf("%s: %w", file.Field, err)
		}
	}
	if !present.exists {
		return c, !c.remove, nil
	}
	sum, err := digestFile(present.target)
	switch {
	case err != nil:
		return c, false, err
	case !c.remove && sum == digest(c.content):
		return c, present.attributes != c.attributes, nil
	case len(earlier) == 0, slices.Contains(earlier, sum), sum == lastWritten:
		return c, true, nil
	}
	return c, false, fmt.Errorf("%s: %s was edited on the host; give it either the old or the wanted content, or delete it", file.Field, file.Path.Literal)
}

func attributesFor(content nodeplan.Content) (durable.Attributes, error) {
	uid, userErr := numberOf(content.User, "passwd")
	gid, groupErr := numberOf(content.Group, "group")
	switch {
	case userErr != nil:
		return durable.Attributes{}, fmt.Errorf("the host has no user %s; create it, or name another owner", content.User)
	case groupErr != nil:
		return durable.Attributes{}, fmt.Errorf("the host has no group %s; create it, or name another owner", content.Group)
	}
	return durable.Attributes{UID: uid, GID: gid, Mode: content.Mode & 0o7777}, nil
}

// numberOf finds a user in the database passwd, or a group in the database group.
func numberOf(name, database string) (int, error) {
	if name == "" || name == "root" {
		return 0, nil
	}
	if number, err := strconv.ParseUint(name, 10, 31); err == nil {
		return int(number), nil
	}
	if found, err := user.Lookup(name); database == "passwd" && err == nil {
		return strconv.Atoi(found.Uid)
	}
	if found, err := user.LookupGroup(name); database == "group" && err == nil {
		return strconv.Atoi(found.Gid)
	}
	// A static program reads only /etc, and some hosts keep their users elsewhere.
	output, _ := exec.Command("getent", database, "--", name).Output()
	if fields := strings.Split(string(output), ":"); len(fields) > 2 {
		return strconv.Atoi(fields[2])
	}
	return 0, fs.ErrNotExist
}
