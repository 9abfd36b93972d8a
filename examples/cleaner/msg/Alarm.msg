uint8 WARNING=0
uint8 CRITICAL=1

uint8 severity
string reason
