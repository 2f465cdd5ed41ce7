package corrections

var _ = register(Correction{
	Reason:   "Booleans had three sets of spellings. A request's fields now take those of the query and of kubeletConfig too.",
	Effect:   NowAccepted,
	Families: []string{"eks"},
	Examples: []string{`awsENILimitedPodDensity: 0`, `awsENILimitedPodDensity: T`},
})
