package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/utils/lru"

	"github.com/driftsim/driftsim/internal/tree"
)

// crd does to an object what the API server does on its creation.
type crd struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
	// admitted maps valid JSON to its defaulted form, since every cell of a
	// sweep replays the same patches.
	admitted *lru.Cache
}

var (
	nodePoolCRD    = sync.OnceValue(func() *crd { return compileCRD("NodePool") })
	nodeClassCRD   = sync.OnceValue(func() *crd { return compileCRD("EC2NodeClass") })
	nodeOverlayCRD = sync.OnceValue(func() *crd { return compileCRD("NodeOverlay") })
)

func compileCRD(kind string) *crd {
	i := slices.IndexFunc(awsapis.CRDs, func(d *apiextensionsv1.CustomResourceDefinition) bool { return d.Spec.Names.Kind == kind })
	var properties apiextensions.JSONSchemaProps
	mustSucceed(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		awsapis.CRDs[i].Spec.Versions[0].Schema.OpenAPIV3Schema, &properties, nil))
	if kind == "NodePool" {
		widenNodePool(&properties)
	}
	structural, err := schema.NewStructural(&properties)
	mustSucceed(err)
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	mustSucceed(err)
	return &crd{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit), lru.New(1024)}
}

// mustSucceed is for steps that depend on no input.
func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

// admit returns the JSON of v with the CRD's defaults, and records what the CRD refuses.
func (c *crd) admit(v tree.Value, text []byte) []byte {
	if defaulted, ok := c.admitted.Get(string(text)); ok {
		return defaulted.([]byte)
	}
	var object map[string]any
	mustSucceed(json.Unmarshal(text, &object))
	defaulting.Default(object, c.structural)
	errs := validation.ValidateCustomResource(nil, object, c.openAPI)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, c.structural, object)...)
	if len(errs) == 0 { // the rules take the schema for granted
		errs, _ = c.rules.Validate(context.Background(), nil, c.structural, object, nil, celconfig.RuntimeCELCostBudget)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return cmp.Compare(v.At(a.Field).Line, v.At(b.Field).Line) })
	for _, err := range errs {
		explain(v.At(err.Field), err)
	}
	defaulted, err := json.Marshal(object)
	mustSucceed(err)
	if len(errs) == 0 {
		c.admitted.Add(string(text), defaulted)
	}
	return defaulted
}

// remedies are for the fields of Karpenter's kinds that are most often wrong, by last key.
var remedies = map[string]string{
	"consolidateAfter":           "write a time in whole h, m or s, as in `consolidateAfter: 0s` or 5m, or Never",
	"expireAfter":                "write a time in whole h, m or s, such as 720h, or Never",
	"terminationGracePeriod":     "write a time in whole h, m or s, such as 1h",
	"duration":                   "write whole hours and minutes, such as 8h or 1h30m",
	"nodes":                      `write a count or a whole percentage up to 100, such as "3" or "10%"`,
	"schedule":                   `write five cron fields, such as "0 9 * * mon-fri"`,
	"nodeClassRef":               "write `nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}`",
	"group":                      "write `group: karpenter.k8s.aws`",
	"kind":                       "write `kind: EC2NodeClass`",
	"price":                      `write US dollars an hour in quotes, such as "0.25"`,
	"priceAdjustment":            `write a signed amount or percentage in quotes, such as "+0.05" or "-30%"`,
	"alias":                      "write one such as al2023@latest or bottlerocket@v1.40.0",
	"amiSelectorTerms":           "write one such as `amiSelectorTerms: [{alias: al2023@latest}]`",
	"subnetSelectorTerms":        "write one such as `subnetSelectorTerms: [{tags: {karpenter.sh/discovery: my-cluster}}]`",
	"securityGroupSelectorTerms": "write one such as `securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: my-cluster}}]`",
}

func explain(v tree.Value, err *field.Error) {
	remedy := remedies[err.Field[strings.LastIndex(err.Field, ".")+1:]]
	const refused = "correct it, since Karpenter's CRD would refuse it too"
	_, detail, fromSchema := strings.Cut(err.Detail, " in body ")
	switch {
	case err.Type == field.ErrorTypeRequired:
		v.Fail("missing, and Karpenter's CRD requires it; %s", cmp.Or(remedy, "add it"))
	case err.Type == field.ErrorTypeNotSupported:
		choices := strings.Split(strings.ReplaceAll(strings.TrimPrefix(err.Detail, "supported values: "), `"`, ""), ", ")
		v.Fail("%q is not known; %s", v.Text, tree.Suggest(v.Text, choices))
	case fromSchema && strings.Contains(detail, "[KMGTPE]i"):
		v.Fail("%q is not a quantity; write one such as 500Mi, 100m or 2", v.Text)
	case fromSchema && strings.HasPrefix(detail, "should match"):
		v.Fail("%q is not in the form that Karpenter's CRD takes; %s", v.Text, cmp.Or(remedy, "it "+detail))
	case fromSchema:
		v.Fail("%s; %s", detail, cmp.Or(remedy, refused))
	default:
		v.Fail("%s; %s", cmp.Or(err.Detail, err.ErrorBody()), cmp.Or(remedy, refused))
	}
}
