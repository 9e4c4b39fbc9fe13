"""The trees and samplers that they are compared with."""
