b: parent var
