uint8 IDLE=0
uint8 STARTING=1
uint8 CLEANING=2
uint8 COMPLETED=3
uint8 FAILED=4

uint8 mode
float64 speed    # m/s
float32 battery  # percent
geometry_msgs/Point pose
