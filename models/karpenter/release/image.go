package release

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// controllerImage matches Karpenter's image, in any registry that keeps its name, and captures the tag.
var controllerImage = regexp.MustCompile(`(?:^|/)karpenter[/-]controller(?::([\w.-]+))?(?:@|$)`)

// Installed returns the version that a Deployment's labels and pods show it to run, as written, or "" if it is not
// Karpenter's controller or does not say. The image's tag comes first, since a chart's values can replace it.
func Installed(labels map[string]string, pod *corev1.PodSpec) string {
	isController := labels["app.kubernetes.io/name"] == "karpenter"
	for _, c := range pod.Containers {
		image := controllerImage.FindStringSubmatch(c.Image)
		if image == nil {
			continue
		}
		if versionForm.MatchString(image[1]) {
			return image[1]
		}
		isController = true
	}
	if chart := labels["app.kubernetes.io/version"]; isController && versionForm.MatchString(chart) {
		return chart
	}
	return ""
}
