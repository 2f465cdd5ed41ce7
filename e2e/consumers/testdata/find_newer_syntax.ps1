# Prints a line for each syntax error, and for each use of syntax added after 5.1.
using namespace System.Management.Automation.Language
param([string]$Path)
$ErrorActionPreference = 'Stop'

$tokens = $faults = $null
$tree = [Parser]::ParseFile($Path, [ref]$tokens, [ref]$faults)

$newerNodes = $tree.FindAll({
    param($node)
    $node -is [TernaryExpressionAst] -or $node -is [PipelineChainAst] -or
    ($node -is [PipelineAst] -and $node.Background) -or
    ($node -is [ScriptBlockAst] -and $node.CleanBlock)
}, $true)
$newerTokens = $tokens | Where-Object {
    $_.Kind -in 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket' -or
    ($_ -is [StringExpandableToken] -and $_.Text -cmatch '`(e|u\{)') -or
    ($_.Kind -eq 'Number' -and $_.Text -match '^0b|[nsuy]')
}

foreach ($finding in @($faults) + @($newerNodes) + @($newerTokens)) {
    "line $($finding.Extent.StartLineNumber): $($finding.Extent.Text -replace '\s+', ' ')"
}
