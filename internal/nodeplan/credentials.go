package nodeplan

// Token changes the keys token and agent-token of config.yaml, starting from what the host holds.
type Token struct {
	// Password replaces the password in token, unless it is empty. A worker that joined with a bootstrap token keeps that.
	Password string `json:"password,omitempty"`
	// AgentPassword replaces a server's agent-token, unless it is empty.
	AgentPassword string `json:"agentPassword,omitempty"`
	// CAHash replaces the hash by which token pins the server CA, unless it is nil. An empty one pins none.
	CAHash *string `json:"caHash,omitempty"`
	// Standby changes nothing yet. The server keeps the passwords, and takes them by itself if k3s fails to start
	// because the cluster has gone on to them. The next plan with a Password ends that.
	Standby bool `json:"standby,omitempty"`
}

// Credentials are those that a cluster has now. A snapshot is given them before it is restored, so that a restore undoes no rotation.
type Credentials struct {
	ServerPassword string `json:"serverPassword"`
	// AgentPassword is empty for a cluster whose workers present the server's password.
	AgentPassword string `json:"agentPassword,omitempty"`
	// EarlierPasswords are the server passwords that a snapshot may have been taken under.
	EarlierPasswords []string `json:"earlierPasswords,omitempty"`
	// The CAs are nil where the snapshot's own are to stay.
	ServerCA *KeyPair `json:"serverCA,omitempty"`
	ClientCA *KeyPair `json:"clientCA,omitempty"`
	EtcdCA   *KeyPair `json:"etcdCA,omitempty"`
}

// KeyPair is a CA's bundle and its key, in PEM.
type KeyPair struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}
