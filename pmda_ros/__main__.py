import sys

from pmda_ros.cli.main import main

sys.exit(main())
