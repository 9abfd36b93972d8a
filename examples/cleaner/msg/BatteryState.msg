float32 percent
bool charging
