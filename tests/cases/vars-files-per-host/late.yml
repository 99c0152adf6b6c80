late: loaded
