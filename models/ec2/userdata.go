package ec2

import (
	"regexp"
	"strconv"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
)

// UserDataPods is what a class's user data says of the kubelet's limit on pods.
type UserDataPods struct {
	// Mentioned is set if it gives a limit in any form.
	Mentioned bool
	// Wins is set if that beats the limit that Karpenter writes.
	Wins bool
	// Limit is 0 unless it wins and is a plain number.
	Limit int64
}

// User data is a script, YAML, JSON or TOML, or several in a MIME message, so it is searched and not parsed.
var (
	comment        = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	maxPodsFlag    = regexp.MustCompile(`--max-pods[= ]+["']?(\d+\b)?`)
	maxPodsSetting = regexp.MustCompile(`(?:^|[^-\w])(?:maxPods|maxPodsExpression|max-pods)"?\s*[:=]\s*(\d+\b)?`)
)

// PodsInUserData finds the limit. Karpenter passes a Custom class's user data on unchanged. In the other families it
// writes its own limit last, which only a kubelet flag on AL2023 beats.
func PodsInUserData(class *awsv1.EC2NodeClass) UserDataPods {
	text := comment.ReplaceAllString(lo.FromPtr(class.Spec.UserData), "")
	custom := class.AMIFamily() == awsv1.AMIFamilyCustom
	found, wins := maxPodsFlag.FindAllStringSubmatch(text, -1), custom || class.AMIFamily() == awsv1.AMIFamilyAL2023
	if found == nil {
		found, wins = maxPodsSetting.FindAllStringSubmatch(text, -1), custom
	}
	if found == nil || !wins {
		return UserDataPods{Mentioned: found != nil}
	}
	limit, err := strconv.ParseInt(found[len(found)-1][1], 10, 32)
	if err != nil {
		limit = 0
	}
	return UserDataPods{Mentioned: true, Wins: true, Limit: limit}
}
