package nodeplan

import (
	"path"
	"strings"
)

// Directory is where kthrees-node keeps all that it has. It is inside k3s's data directory, which allows programs to run.
func Directory(dataDir string) string { return path.Join(dataDir, "kthrees") }

// ProgramPath is where kthrees-node is installed. The program finds the data directory by it.
func ProgramPath(dataDir string) string { return path.Join(Directory(dataDir), "kthrees-node") }

// IncomingPath is where a file with this SHA-256 grows while it is transferred.
func IncomingPath(dataDir, sha256 string) string {
	return path.Join(Directory(dataDir), "incoming", sha256)
}

// Release names the files of a k3s release for one architecture.
type Release struct {
	Binary, Checksums string
	// Images are the forms in which the image archive is published, smallest first.
	Images []string
}

// ReleaseFiles gives them for an architecture as Go and Kubernetes name it. ok is false if k3s has no such release.
func ReleaseFiles(architecture string) (release Release, ok bool) {
	binary, ok := map[string]string{"amd64": "k3s", "arm64": "k3s-arm64", "arm": "k3s-armhf"}[architecture]
	images := "k3s-airgap-images-" + architecture + ".tar"
	return Release{Binary: binary, Checksums: "sha256sum-" + architecture + ".txt", Images: []string{images + ".zst", images + ".gz", images}}, ok
}

// ChecksumOf finds a file in the output of sha256sum. It gives "" if the file is not listed.
func ChecksumOf(list []byte, name string) string {
	for line := range strings.Lines(strings.TrimPrefix(string(list), "\ufeff")) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name && IsSHA256(strings.ToLower(fields[0])) {
			return strings.ToLower(fields[0])
		}
	}
	return ""
}

// IsSHA256 reports whether a text is a checksum in lower-case hexadecimal, and so safe as a file's name.
func IsSHA256(text string) bool {
	return len(text) == 64 && strings.Trim(text, "0123456789abcdef") == ""
}
