# Stands in for the EKS image's Start-EKSBootstrap.ps1, with its documented parameters.
[CmdletBinding(PositionalBinding = $false)]
param(
    [Parameter(Mandatory)][string]$EKSClusterName,
    [string]$APIServerEndpoint,
    [string]$Base64ClusterCA,
    [string]$ContainerRuntime,
    [string]$DNSClusterIP,
    [string]$ExcludedSnatCIDRs,
    [string]$KubeletExtraArgs,
    [string]$KubeProxyExtraArgs,
    [string]$ServiceCIDR
)

$bound = foreach ($parameter in $PSBoundParameters.GetEnumerator()) {
    "-$($parameter.Key)"
    $parameter.Value
}
Write-StandInCall 'Start-EKSBootstrap.ps1' $bound
