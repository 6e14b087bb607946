package manifest

// Env finds the value that a workload's containers give an environment variable outright. It is "" if none does.
// Most values may be secrets, so only those of known settings are asked for.
func (o *Object) Env(name string) string {
	containers := o.Template(nil).Get("spec", "containers")
	for c := range containers.Items {
		env := containers.Index(c).Get("env")
		for i := range env.Items {
			if variable := env.Index(i); variable.Get("name").Text == name {
				return variable.Get("value").Text
			}
		}
	}
	return ""
}
