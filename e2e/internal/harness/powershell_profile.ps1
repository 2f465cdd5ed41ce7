# Loaded before the userdata, to make pwsh on Linux enough like a Windows node.

$null = New-PSDrive -Name C -PSProvider FileSystem -Root $env:SystemDrive -Scope Global

# Appends to the same log, in the same form, as the stand-in programs.
function Write-StandInCall([string]$Name, [object[]]$Arguments) {
    $words = @(foreach ($argument in $Arguments) { $argument -join ',' })
    $variables = @(foreach ($variable in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
        "$($variable.Key)=$($variable.Value)"
    })
    $fields = @($Name, $words.Count) + $words + $variables.Count + $variables
    [IO.File]::AppendAllText($env:STAND_IN_CALL_LOG, ($fields -join "`0") + "`0")
}

# The bootstrap script creates the services. A test can stand in for this to start them later.
function Get-Service {
    if (Select-String -Quiet -SimpleMatch 'Start-EKSBootstrap.ps1' $env:STAND_IN_CALL_LOG -ErrorAction Ignore) {
        [pscustomobject]@{Status = 'Running'}
    }
}
