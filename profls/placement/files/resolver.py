from profls.placement.places import Reason as Reason
