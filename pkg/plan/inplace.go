package plan

// FinishRestore gives the last steps of a restore whose servers answer: DeleteNodes, and then RecordRestore.
// known is false while the members or the Nodes cannot be read.
func (s *State) FinishRestore(entry RestoreRecord) (action Action, known bool) {
	if s.Etcd.Unreadable != nil || s.AllNodes == nil {
		return Action{}, false
	}
	return s.finishRestore(entry), true
}
