model{}
