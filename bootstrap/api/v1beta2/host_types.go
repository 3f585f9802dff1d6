package v1beta2

// Format is the boot system that reads the user data.
//
// +kubebuilder:validation:Enum=cloud-config;ignition
type Format string

// The formats of user data.
const (
	CloudConfig Format = "cloud-config"
	Ignition    Format = "ignition"
)

// User is an account to create on the node.
type User struct {
	// name is the login name.
	// +required
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// gecos is the account's comment, usually a full name.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Gecos string `json:"gecos,omitempty"`

	// groups holds further groups, separated by commas.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Groups string `json:"groups,omitempty"`

	// primaryGroup is the account's own group. Unset, it is a new group of the account's name.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	PrimaryGroup string `json:"primaryGroup,omitempty"`

	// homeDir is the home directory. Unset, it is under /home.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	HomeDir string `json:"homeDir,omitempty"`

	// shell is the login shell.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Shell string `json:"shell,omitempty"`

	// passwd is a hashed password, as in /etc/shadow.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Passwd string `json:"passwd,omitempty"`

	// passwdFrom takes the hashed password from a Secret, instead of passwd.
	// +optional
	PasswdFrom *PasswdSource `json:"passwdFrom,omitempty"`

	// lockPassword forbids logging in with the password. Unset, it is true.
	// +optional
	LockPassword *bool `json:"lockPassword,omitempty"`

	// sudo is a sudoers rule without the name, such as `ALL=(ALL) NOPASSWD:ALL`.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Sudo string `json:"sudo,omitempty"`

	// sshAuthorizedKeys are the public keys that may log in.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=8192
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
}

// PasswdSource names the object that holds a hashed password.
type PasswdSource struct {
	// secret is a key of a Secret in the same namespace.
	// +required
	Secret KeyReference `json:"secret"`
}

// NTP sets how the node keeps time.
type NTP struct {
	// enabled sets up an NTP client. Unset, it is true if there are servers; false leaves the image's own setting alone.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// servers are the NTP servers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	Servers []string `json:"servers,omitempty"`
}

// SysctlValue is that of a kernel setting. A number needs quotes.
//
// +kubebuilder:validation:MaxLength=1024
type SysctlValue string

// Hardening is a profile of security settings.
//
// +kubebuilder:validation:Enum=CIS
type Hardening string

// CIS is the profile of k3s's hardening guide.
const CIS Hardening = "CIS"

// NodeIPSource picks a node's address among those that its host has.
type NodeIPSource struct {
	// subnets gives one address from each: one range, or an IPv4 and an IPv6 one.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:MaxLength=64
	Subnets []string `json:"subnets,omitempty"`

	// interface is the only one to look at. Without subnets, its first IPv4 address is taken, or else its first IPv6 one.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	Interface string `json:"interface,omitempty"`
}
