package corrections

import "github.com/userdataserver/userdata-server/internal/base/testtext"

var _ = register(Correction{
	Reason:   "Booleans had three sets of spellings. A request's fields now take those of the query and of kubeletConfig too.",
	Effect:   NowAccepted,
	Families: []string{"eks"},
	Examples: []string{`awsENILimitedPodDensity: 0`, `awsENILimitedPodDensity: T`},
}, Correction{
	Reason:   "Over 200 warnings were an error, so any new warning could have refused a request that rendered before.",
	Effect:   NowAccepted,
	Families: []string{"eks", "nodeadm"},
	Examples: []string{"kubeletConfig:\n" + testtext.Numbered(201, "  unknown%d: true\n")},
})
