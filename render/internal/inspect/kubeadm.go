package inspect

func (r *reader) readKubeadm() {}
