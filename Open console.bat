@echo off
rem Double-click to open a campaign's console, or drop the campaign's folder on this file.
setlocal
set "campaign=%~1"
if not defined campaign set /p "campaign=Campaign folder (Enter for %USERPROFILE%\plal\my-campaign): "
if not defined campaign set "campaign=%USERPROFILE%\plal\my-campaign"
set "campaign=%campaign:"=%"
if not exist "%campaign%\campaign.toml" (
    py -3 "%~dp0bootstrap.py" init "%campaign%" || goto end
    echo Set your ranges and targets in Notepad, then save and close it.
    notepad "%campaign%\campaign.toml"
)
py -3 "%~dp0bootstrap.py" serve "%campaign%"
:end
pause
